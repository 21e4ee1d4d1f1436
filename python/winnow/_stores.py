"""Lists the files of an fsspec file system with their versions, and reads a given version. It bypasses all caches."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from glob import has_magic
from typing import Any, NamedTuple
from urllib.parse import quote

from fsspec import AbstractFileSystem
from fsspec.asyn import sync
from fsspec.utils import glob_translate

Info = dict[str, Any]

# A strong tag changes whenever the file does. A weak one may not, so it is trusted only within a query.
_STRONG_TAGS = ("ETag", "etag", "generation", "VersionId", "version_id")
_WEAK_TAGS = ("mtime", "LastModified", "last_modified", "modificationTime", "updated", "created", "ino")
_LISTINGS_AT_ONCE = 16  # More would hide more latency, but each takes a thread and a connection.
_OTHER_SIZE = "it has another size than its table's metadata says"
_CHANGED = "it changed while the query was reading it"


class Version(NamedTuple):
    size: int
    tag: str

    @property
    def is_assumed(self) -> bool:
        """Whether a table's metadata gave the size, and promises that the file is never rewritten."""
        return self.tag.startswith("=")


def _version_of(info: Info) -> Version:
    strong = next((str(info[key]) for key in _STRONG_TAGS if info.get(key)), None)
    if strong and not strong.startswith("W/"):
        return Version(info["size"], quote(strong.strip('"'), safe=""))
    weak = [value.timestamp() if isinstance(value, datetime) else value for value in map(info.get, _WEAK_TAGS)]
    return Version(info["size"], "~" + quote(str([strong, *weak]), safe=""))


def _versions(infos: Iterable[Info]) -> dict[str, Version]:
    files = {info["name"]: info for info in infos if info["type"] != "directory" and not info["name"].endswith("/")}
    if any(info.get("size") is None for info in files.values()):
        return {}  # The extension then asks DuckDB.
    return {name: _version_of(info) for name, info in files.items()}


def _modified_millis(info: Info) -> int | None:
    modified = info.get("LastModified") or info.get("last_modified") or info.get("mtime")  # S3, Azure and the rest.
    seconds = modified.timestamp() if isinstance(modified, datetime) else modified
    return int(round(seconds * 1_000_000) // 1000) if isinstance(seconds, int | float) else None


def _matching(infos: Iterable[Info], glob: str) -> list[Info]:
    pattern = re.compile(glob_translate(glob))
    return [info for info in infos if pattern.match(info["name"].rstrip("/"))]


def _list_in_parallel(folders: list[str], list_one: Callable[[str], list[Info]]) -> list[Info]:
    with ThreadPoolExecutor(_LISTINGS_AT_ONCE) as pool:
        return [info for infos in (pool.map if len(folders) > 1 else map)(list_one, folders) for info in infos]


class Store:
    """Works on any file system. Each read takes a second request, to check that the file is still the same.

    A subclass may override `read`, `_info`, the two lists and the two globs to save requests. Several threads may call
    them at once, and none may answer from a cache. For a missing path, `_info` raises FileNotFoundError and the lists
    are empty.
    """

    def __init__(self, fs: AbstractFileSystem) -> None:
        self.fs = fs

    def files(self, glob: str, *folders: str) -> dict[str, Version]:
        """Returns the version of each file that matches. If `folders` are given, it lists only those."""
        if not has_magic(glob):
            return self.file(glob)
        if not folders:
            return _versions(self._glob(glob))
        return _versions(_matching(_list_in_parallel(list(folders), self._list), self.fs._strip_protocol(glob)))

    def files_after(self, folder: str, name: str) -> list[tuple[str, Version, int | None]]:
        """Returns the files whose names sort after `name`, with their times. A file of unknown size has no tag."""
        return [
            (info["name"], Version(0, "") if info.get("size") is None else _version_of(info), _modified_millis(info))
            for info in self._list_after(folder, name)
            if info["type"] != "directory" and info["name"].rpartition("/")[2] > name
        ]

    def folders(self, glob: str) -> list[str]:
        """Returns the folders that match, in the order in which the paths of their files would sort."""
        names = {info["name"].rstrip("/") for info in self._glob_folders(glob) if info["type"] == "directory"}
        return sorted(names, key=lambda name: name + "/")

    def file(self, path: str) -> dict[str, Version]:
        """Returns the version of one file under its name, or an empty dict if the file or its size is missing."""
        try:
            return _versions([self._info(path) | {"name": self.fs._strip_protocol(path)}])
        except FileNotFoundError:
            return {}

    def read(self, path: str, version: Version, start: int, end: int) -> bytes:
        """Returns the bytes from `start` up to `end`. Raises OSError if the file no longer has this version."""
        data: bytes = self.fs.cat_file(path, start, end)
        if version.is_assumed:
            if len(data) != end - start:
                raise OSError(_OTHER_SIZE)
            return data
        # Some file systems describe a file differently in a listing than when they are asked for it alone.
        if _version_of(self._info(path)) != version and self._listed_version(path) != version:
            raise OSError(_CHANGED)
        return data

    def _listed_version(self, path: str) -> Version | None:
        return _versions(self._list(self.fs._parent(path))).get(self.fs._strip_protocol(path))

    def _info(self, path: str) -> Info:
        self.fs.invalidate_cache(path)
        return dict(self.fs.info(path))

    def _list(self, folder: str) -> list[Info]:
        self.fs.invalidate_cache(folder.rstrip("/"))
        try:
            return list(self.fs.ls(folder.rstrip("/"), detail=True))
        except FileNotFoundError:
            return []

    def _list_after(self, folder: str, name: str) -> list[Info]:
        """It may return earlier files too."""
        return self._list(folder)

    def _glob(self, glob: str) -> list[Info]:
        self.fs.invalidate_cache()
        return [info | {"name": name} for name, info in self.fs.glob(glob, detail=True).items()]

    def _glob_folders(self, glob: str) -> list[Info]:
        return self._glob(glob)


class S3Store(Store):
    """Saves requests on s3fs: a read takes one, and a listing takes one for a thousand files, not for each folder."""

    def read(self, path: str, version: Version, start: int, end: int) -> bytes:
        data: bytes = sync(self.fs.loop, self._get, path, version, start, end)
        return data

    async def _get(self, path: str, version: Version, start: int, end: int) -> bytes:
        bucket, key, _ = self.fs.split_path(path)
        arguments = {"Bucket": bucket, "Key": key, "Range": f"bytes={start}-{end - 1}"} | self.fs.req_kw
        attempts_left = self.fs.retries
        while True:
            response = await self.fs._call_s3("get_object", **arguments)
            try:
                if version.is_assumed:
                    if not response.get("ContentRange", f"/{response['ContentLength']}").endswith(f"/{version.size}"):
                        raise OSError(_OTHER_SIZE)
                elif _version_of(response | {"size": version.size}) != version:
                    raise OSError(_CHANGED)
                try:
                    return bytes(await response["Body"].read())
                except Exception:  # s3fs retries a request, but this is a connection that broke afterwards.
                    attempts_left -= 1
                    if attempts_left <= 0:
                        raise
            finally:
                response["Body"].close()

    def _info(self, path: str) -> Info:
        return dict(self.fs.info(path, refresh=True))

    def _list(self, folder: str) -> list[Info]:
        try:
            return list(self.fs.ls(folder.rstrip("/"), detail=True, refresh=True))
        except FileNotFoundError:
            return []

    def _list_after(self, folder: str, name: str) -> list[Info]:
        bucket, key, _ = self.fs.split_path(folder.rstrip("/") + "/")
        arguments = {"Bucket": bucket, "Prefix": key, "Delimiter": "/"} | self.fs.req_kw
        if name:  # Told to start after a folder's own name, SeaweedFS passes over the whole folder.
            arguments["StartAfter"] = key + name
        infos: list[Info] = []
        while True:
            page = self.fs.call_s3("list_objects_v2", **arguments)
            for entry in page.get("Contents", []):
                infos.append(entry | {"name": f"{bucket}/{entry['Key']}", "size": entry["Size"], "type": "file"})
            if not page["IsTruncated"]:
                return infos
            arguments["ContinuationToken"] = page["NextContinuationToken"]

    def _glob(self, glob: str) -> list[Info]:
        glob = self.fs._strip_protocol(glob)
        root, _, prefix = re.split(r"[*?[]", glob)[0].rpartition("/")
        if not root:
            return super()._glob(glob)
        if "/" not in glob[len(root) + 1 :] and "**" not in glob and not prefix:
            return _matching(self._list(root), glob)
        return _matching(self.fs.find(root, detail=True, prefix=prefix).values(), glob)

    def _glob_folders(self, glob: str) -> list[Info]:
        glob = self.fs._strip_protocol(glob)
        parent = glob.rpartition("/")[0]
        if not parent:
            return super()._glob(glob)
        return _matching(_list_in_parallel(self.folders(parent) if has_magic(parent) else [parent], self._list), glob)


def store_for(fs: AbstractFileSystem) -> Store:
    is_s3fs = any(base.__module__.startswith("s3fs.") for base in type(fs).__mro__)
    return S3Store(fs) if is_s3fs and not fs.version_aware else Store(fs)
