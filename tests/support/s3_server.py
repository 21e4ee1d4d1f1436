"""A real S3 server on the loopback interface, for the tests and the benchmark: SeaweedFS, from conda-forge."""

from __future__ import annotations

import fcntl
import json
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import s3fs

_PACKAGE = "seaweedfs=4.18"
_HOME = Path(__file__).resolve().parents[2] / "build" / "seaweedfs"
_PROGRAM = _HOME / "bin" / "weed"
_SECONDS_TO_START = 120
KEY = "loopback"
_USER = {"name": "tests", "credentials": [{"accessKey": KEY, "secretKey": KEY}], "actions": ["Admin"]}


def is_available() -> bool:
    return _PROGRAM.exists() or shutil.which("micromamba") is not None


def client(url: str, **options: Any) -> Any:
    return s3fs.S3FileSystem(key=KEY, secret=KEY, endpoint_url=url, skip_instance_cache=True, **options)


def _install() -> None:
    _HOME.parent.mkdir(exist_ok=True)
    with _HOME.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _PROGRAM.exists():
            command = ["micromamba", "create", "--yes", "--quiet", f"--prefix={_HOME}", "-c", "conda-forge", _PACKAGE]
            subprocess.run(command, check=True)


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class S3Server:
    """It keeps its objects in `folder`, and has one bucket."""

    BUCKET = "lake"

    def __init__(self, folder: Path) -> None:
        _install()
        folder.mkdir(parents=True, exist_ok=True)
        names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
        ports = _free_ports(len(names))
        self.url = f"http://127.0.0.1:{ports[0]}"
        options = [f"-{name}={port}" for name, port in zip(names, ports, strict=True)]
        options += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"]
        options += ["-master.volumeSizeLimitMB=1024", "-volume.max=32", "-volume.minFreeSpace=0"]
        (folder / "users.json").write_text(json.dumps({"identities": [_USER]}))
        with (folder / "log").open("w") as log:
            command = [str(_PROGRAM), "server", "-s3", "-s3.config=users.json", "-dir=.", *options]
            self._process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        try:
            self._wait(ports[0])
            self.files = client(self.url, use_listings_cache=False)
            self.files.makedirs(self.BUCKET, exist_ok=True)
        except BaseException:
            self.close()
            raise

    def _wait(self, port: int) -> None:
        deadline = time.monotonic() + _SECONDS_TO_START
        while True:
            try:
                socket.create_connection(("127.0.0.1", port)).close()
                return
            except OSError:
                if self._process.poll() is not None or time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
