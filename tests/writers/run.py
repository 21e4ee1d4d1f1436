"""Has real releases of Parquet writers write awkward columns, and compares Winnow's answers with a plain table's.

A column whose statistics are at fault gets every query in every run, and the others a sample.
"""

import argparse
import random
import sys
import textwrap
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from writers import kept
from writers.audit import audit
from writers.releases import RELEASES
from writers.shapes import wrong_answers
from writers.thrift import footer_of


def print_audit(release):
    faults = defaultdict(set)
    for path in release.files():
        for fault, columns in audit(path).items():
            faults[fault] |= columns
    print(f"{release}, which calls itself {footer_of(path.read_bytes()).get(6, b'').decode()!r}")
    for fault, columns in sorted(faults.items()):
        print(f"  {fault}: {', '.join(sorted(columns))}")


def check(path, share, seed):
    """The first wrong answer of each column."""
    name = f"{path.parent.name}/{path.name}"
    suspects = {column.split(".")[0] for columns in audit(path).values() for column in columns}
    draw = random.Random(f"{seed} {name}").random
    wrong = wrong_answers(path, lambda trial: trial.column in suspects or draw() < share)
    examples = {trial.column: text for trial, text in reversed(wrong.items())}
    report = [
        f"{name}: {len(wrong) or 'no'} wrong answers",
        *(textwrap.indent(text, "  ") for text in examples.values()),
    ]
    print("\n".join(report), flush=True)
    return len(wrong)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", nargs="*", help="the starts of their names, such as polars-1; all by default")
    parser.add_argument("--share", type=float, default=0.05, help="the sample's share of the queries; 1 runs them all")
    parser.add_argument("--seed", type=int, default=0, help="another draws another sample")
    parser.add_argument("--audit", action="store_true", help="list the faults of each release's statistics instead")
    parser.add_argument("--refresh", action="store_true", help="write the files in tests/writers/files again instead")
    options = parser.parse_args()
    releases = [release for release in RELEASES if str(release).startswith(tuple(options.releases) or "")]
    if not releases:
        parser.error(f"the releases are {', '.join(map(str, RELEASES))}")

    if options.refresh:
        kept.refresh()
    elif options.audit:
        for release in releases:
            print_audit(release)
    else:
        files = [path for release in releases for path in release.files()]
        with ProcessPoolExecutor() as pool:
            wrong = sum(pool.map(partial(check, share=options.share, seed=options.seed), files))
        print(f"{wrong or 'No'} wrong answers in {len(files)} files from {len(releases)} releases")
        sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
