"""A lake in which each of 40 files holds one day, in two row groups of four pages, and many columns follow the time."""

from datetime import date, timedelta

import numpy as np
import pyarrow as pa

from support import let_clock_tick, write

FILES = 40
ROWS_PER_FILE = 960
FIRST_DAY = date(2023, 12, 12)
REGIONS = ["eu", "us", "Eu", "asia"]


def write_calendar(root):
    """Returns the glob. `id` and `ts` ascend, and a row is 90 seconds after the one before it."""
    for number in range(FILES):
        day = FIRST_DAY + timedelta(days=number)
        ids = np.arange(number * ROWS_PER_FILE, (number + 1) * ROWS_PER_FILE)
        moments = np.datetime64(FIRST_DAY, "us") + ids * 90_000_000
        columns = {
            "id": ids,
            "ts": moments,
            "tstz": pa.array(moments, pa.timestamp("us", "UTC")),
            "small": (ids * 37 % 101 - 50).astype(np.int32),
            "x": ids / 4 + 0.25,
            "maybe": pa.array(ids, mask=ids % 3 == 0),
            "code": [f"{i // 100:03}é-{i:05}" for i in ids],
            "who": ids * 7 % 500,
            "shard": np.full(ROWS_PER_FILE, number % 5),
            "y": np.full(ROWS_PER_FILE, day.year),
            "m": np.full(ROWS_PER_FILE, day.month),
            "d": np.full(ROWS_PER_FILE, day.day),
            "s": pa.array([{"a": int(i), "inner": {"name": f"n{i:05}"}} for i in ids]),
        }
        path = root / f"region={REGIONS[number % 4]}" / f"day={day}" / "part.parquet"
        write(path, columns, row_group_size=480, max_rows_per_page=120, write_page_index=True)
    let_clock_tick()
    return root / "*" / "*" / "*.parquet"
