"""Puts `winnow_` before the symbols of a static library that start with a prefix."""

import subprocess
import sys


def main(nm: str, objcopy: str, library: str, prefix: str) -> None:
    listing = subprocess.run([nm, "--extern-only", library], check=True, capture_output=True, text=True).stdout
    symbols = sorted({word for word in listing.split() if word.startswith(prefix)})
    subprocess.run([objcopy, *(f"--redefine-sym={name}=winnow_{name}" for name in symbols), library], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
