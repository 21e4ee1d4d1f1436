"""Gives the extension what DuckDB doesn't ask of an fsspec file system: fresh listings, and reads of one version.

A file system is registered behind an `Adapter`, which passes DuckDB's own calls on as they are. It also has a second
protocol, such as `winnow+s3`, through which the extension asks. There a file is named `size/tag/path`, and a tag that
starts with `~` is too weak to be trusted beyond a query.

    glob  files/GLOB[\\0FOLDER...]    the files that match, within the folders if any are given
    glob  folders/GLOB               the folders that match
    glob  version/PATH               that file, if it exists
    open  read/FILE, bind/FILE       that version of it; what is read under `bind` is remembered
"""

from __future__ import annotations

import functools
from datetime import UTC, datetime
from typing import Any

from fsspec import AbstractFileSystem

from winnow._stores import Store, Version, store_for

_PREFIX = "winnow+"
_PASSED_ON = ("isdir", "ls", "mkdir", "mv", "rm", "touch")
_REMEMBERED_READS = 64
_LARGEST_REMEMBERED_READ = 1 << 20


def _parse(path: str) -> tuple[str, str, Version]:
    """The verb, and the file's own path and version."""
    verb, size, tag, plain = path.partition("://")[2].split("/", 3)
    return verb, plain, Version(int(size), tag)


class _File:
    """As much of a file as DuckDB uses to read a range."""

    def __init__(self, adapter: Adapter, path: str) -> None:
        self._adapter = adapter
        self._verb, self._path, self._version = _parse(path)
        self._position = 0

    def seek(self, position: int) -> None:
        self._position = position

    def read(self, size: int) -> bytes:
        is_remembered = self._verb == "bind" and size <= _LARGEST_REMEMBERED_READ
        read = self._adapter.read_remembered if is_remembered else self._adapter.store.read
        data = read(self._path, self._version, self._position, self._position + size)
        self._position += len(data)
        return data

    def close(self) -> None:
        pass


class Adapter(AbstractFileSystem):  # type: ignore[misc]
    cachable = False

    def __init__(self, inner: AbstractFileSystem) -> None:
        super().__init__()
        protocols = [inner.protocol] if isinstance(inner.protocol, str) else list(inner.protocol)
        self.protocol = (*protocols, *(_PREFIX + protocol for protocol in protocols))
        self.inner = inner
        self.store: Store = store_for(inner)
        self.read_remembered = functools.lru_cache(_REMEMBERED_READS)(self.store.read)
        for name in _PASSED_ON:
            setattr(self, name, getattr(inner, name))

    def isfile(self, path: str) -> bool:
        return path.startswith(_PREFIX) or self.inner.isfile(path)  # The extension asks this to find the adapter.

    def open(self, path: str, mode: str) -> Any:
        return _File(self, path) if path.startswith(_PREFIX) else self.inner.open(path, mode)

    def size(self, path: str) -> int:
        return _parse(path)[2].size if path.startswith(_PREFIX) else self.inner.size(path)

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(0, UTC) if path.startswith(_PREFIX) else self.inner.modified(path)

    def unstrip_protocol(self, name: str) -> str:
        return name if name.startswith(_PREFIX) else self.inner.unstrip_protocol(name)

    def glob(self, path: str) -> list[str]:
        if not path.startswith(_PREFIX):
            return list(self.inner.glob(path))
        protocol, _, question = path.partition("://")
        verb, _, argument = question.partition("/")
        if verb == "folders":
            return [f"{protocol}://{self.inner.unstrip_protocol(name)}/" for name in self.store.folders(argument)]
        files = self.store.files(*argument.split("\0")) if verb == "files" else self.store.file(argument)
        return [
            f"{protocol}://{size}/{tag}/{self.inner.unstrip_protocol(name)}"
            for name, (size, tag) in sorted(files.items())
        ]
