"""A small lake of events in time order, for the tests of what Spark skips."""

import random

from support import let_clock_tick, write

DAYS = 12
FILES = 4 * DAYS
ROWS_PER_FILE = 2500
ROWS = FILES * ROWS_PER_FILE


def write_events(root):
    rng = random.Random(0)
    for file in range(FILES):
        ids = range(file * ROWS_PER_FILE, (file + 1) * ROWS_PER_FILE)
        columns = {
            "id": ids,
            "status": [500 if rng.random() < 0.01 else 200 for _ in ids],
            "country": rng.choices(["de", "fr", "in", "us"], k=len(ids)),
            "cost": rng.choices(range(10**9), k=len(ids)),
        }
        write(root / f"events/day={file // 4}/{file:02}.parquet", columns, write_page_index=True)
    write(root / "flagged.parquet", {"id": [7, 60_001, None], "day": [0, 3, 3], "note": ["a", "b", "c"]})
    let_clock_tick()
    return root


def open_events(spark, root, source="parquet"):
    return spark.open(root / "events", source=source).open(root / "flagged.parquet", "flagged")
