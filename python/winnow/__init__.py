"""Makes DuckDB read only the Parquet pages that can change the answer."""

from importlib.metadata import PackageNotFoundError, version

from winnow import spark
from winnow._connection import DUCKDB_VERSION, LoadError, connect, install, load

try:
    __version__ = version("duckdb-winnow")
except PackageNotFoundError:  # Run from a checkout.
    __version__ = "0+unknown"

__all__ = ["DUCKDB_VERSION", "LoadError", "__version__", "connect", "install", "load", "spark"]
