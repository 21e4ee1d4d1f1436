"""Seeds the fuzzers and runs them. Their finds stay in the work folder, and what they learn for the next long run."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import delta_seeds
import filter_seeds
import iceberg_seeds
import index_seeds
import parquet_seeds

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent.parent / "build"

# The largest input in bytes, and how many inputs a short run tries.
FUZZERS = {
    "whole_file": (4096, 2_000),
    "avro": (8192, 5_000),
    "footer": (4096, 10_000),
    "decoders": (2048, 10_000),
    "page_header": (2048, 10_000),
    "page_index": (1024, 10_000),
    "runtime_filter": (1024, 5_000),
    "deletion_vector": (10_000, 5_000),
    "binary_row": (1024, 10_000),
    "iceberg_metadata": (2048, 3_000),
    "iceberg_manifest": (4096, 2_000),
    "delta_commit": (4096, 2_000),
    "delta_checkpoint": (16_384, 1_000),
    "index": (16_384, 3_000),
}
# In MiB. Inputs this small need no more at once, unless they decompress to a block as large as Avro's may be.
LARGEST_ALLOCATION = {"avro": 257, "iceberg_manifest": 257}
USUAL_LARGEST_ALLOCATION = 32
# GCC's UBSan is a library apart, and only by aborting does it get libFuzzer to save the input.
SANITIZER_OPTIONS = {"UBSAN_OPTIONS": "abort_on_error=1:print_stacktrace=1"}


def write_seeds(folder):
    shutil.rmtree(folder, ignore_errors=True)
    for name in FUZZERS:
        (folder / name).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([BUILD / "pypaimon/bin/python", HERE / "paimon_seeds.py", scratch, folder], check=True)
        seeds = [*parquet_seeds.seeds(Path(scratch)), *filter_seeds.seeds(), *iceberg_seeds.seeds()]
        seeds += [*delta_seeds.seeds(Path(scratch)), *index_seeds.seeds()]
        for number, (name, seed) in enumerate(seeds):
            (folder / name / f"seed-{number}").write_bytes(seed)


def fuzz(name, seconds, work):
    """Returns whether it found nothing."""
    largest_input, runs = FUZZERS[name]
    command = [
        BUILD / "sanitize/fuzz",
        name,
        f"-max_len={largest_input}",
        f"-malloc_limit_mb={LARGEST_ALLOCATION.get(name, USUAL_LARGEST_ALLOCATION)}",
        f"-artifact_prefix={work}/{name}-",
        "-entropic=0",  # With a counter for every block, its bookkeeping takes most of the time.
    ]
    if seconds:
        (work / name).mkdir(exist_ok=True)
        command += [f"-max_total_time={seconds}", "-timeout=10", work / name]
    else:
        command += [f"-runs={runs}", "-seed=1", "-reload=0", "-detect_leaks=0"]  # Leaks still show at the exit.
    log = work / f"{name}.log"
    with log.open("w") as output:
        run = subprocess.run([*command, work / "seeds" / name], stderr=output, env=os.environ | SANITIZER_OPTIONS)

    text = log.read_text(errors="replace")
    progress = re.findall(r"^#(\d+)\s+(?:INITED|DONE)\s+cov: (\d+)", text, re.MULTILINE)
    if run.returncode != 0 or len(progress) != 2:
        print(f"{name} failed. The end of {log}:\n{text[-6000:]}", flush=True)
        return False
    (_, seeded), (executions, reached) = progress
    print(f"{name}: {int(executions):,} inputs reached {reached} blocks, from {seeded} at the start", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fuzzers", nargs="*", help=f"of {', '.join(FUZZERS)}; by default all")
    parser.add_argument("--seconds", type=int, help="for each; by default a short run with a fixed seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--work", type=Path, default=BUILD / "fuzz")
    arguments = parser.parse_args()
    if unknown := set(arguments.fuzzers) - set(FUZZERS):
        parser.error(f"there is no fuzzer {', '.join(sorted(unknown))}")

    write_seeds(arguments.work / "seeds")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = pool.map(lambda name: fuzz(name, arguments.seconds, arguments.work), arguments.fuzzers or FUZZERS)
        return int(not all(list(results)))


if __name__ == "__main__":
    sys.exit(main())
