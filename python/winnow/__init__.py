"""Makes DuckDB read only the Parquet pages that can change the answer."""

from __future__ import annotations

import importlib
from importlib.metadata import PackageNotFoundError, version
from typing import TYPE_CHECKING, Any

from winnow import spark
from winnow._connection import DUCKDB_VERSION, LoadError, connect, install, load
from winnow._index import Indexed, IndexPart, drop_index, index, index_status

if TYPE_CHECKING:
    from winnow._report.advice import Advice, advise
    from winnow._report.explanation import Explanation, explain

try:
    __version__ = version("duckdb-winnow")
except PackageNotFoundError:  # The package is being run from a checkout.
    __version__ = "0+unknown"

__all__ = [
    "DUCKDB_VERSION",
    "Advice",
    "Explanation",
    "IndexPart",
    "Indexed",
    "LoadError",
    "__version__",
    "advise",
    "connect",
    "drop_index",
    "explain",
    "index",
    "index_status",
    "install",
    "load",
    "spark",
]

# These are imported on first use, as importing them takes longer than many queries do.
_REPORTS = {"Advice": "advice", "advise": "advice", "Explanation": "explanation", "explain": "explanation"}


def __getattr__(name: str) -> Any:
    if name not in _REPORTS:
        raise AttributeError(f"module 'winnow' has no attribute {name!r}")
    return getattr(importlib.import_module(f"winnow._report.{_REPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
