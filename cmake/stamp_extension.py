"""Makes a DuckDB extension of a shared object, by appending the 512 bytes that DuckDB checks before it loads one."""

import sys
from pathlib import Path

_PLATFORMS = {"x86_64": "linux_amd64", "aarch64": "linux_arm64"}
_FIELD_BYTES = 32
_SIGNATURE_BYTES = 256


def main(library: str, extension: str, version: str, duckdb_version: str, processor: str) -> None:
    fields = ["", "", "", "CPP", f"v{version}", f"v{duckdb_version}", _PLATFORMS[processor], "4"]
    trailer = b"".join(field.encode().ljust(_FIELD_BYTES, b"\0") for field in fields) + bytes(_SIGNATURE_BYTES)
    # A new file, since a running process may have the old one mapped.
    Path(extension).unlink(missing_ok=True)
    Path(extension).write_bytes(Path(library).read_bytes() + trailer)


if __name__ == "__main__":
    main(*sys.argv[1:])
