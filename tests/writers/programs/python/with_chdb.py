"""chDB is ClickHouse as a library."""

import chdb
import pyarrow as pa

import arrow_table
import given

table = arrow_table.read().unify_dictionaries()
# ClickHouse would mark the blobs as text.
table = table.select([name for name in table.column_names if name not in ("bytes", "clock", "box", "shell", "tags")])
with pa.ipc.new_file("rows.arrow", table.schema) as file:
    file.write_table(table)

pages = {"row_group_size": given.GROUP, "batch_size": given.BLOCK, "data_page_size": 1}
for layout, options in {"defaults": {}, "pages": pages}.items():
    settings = ", ".join(["max_threads = 1", *(f"output_format_parquet_{name} = {n}" for name, n in options.items())])
    chdb.query(f"INSERT INTO FUNCTION file('{layout}.parquet') SELECT * FROM file('rows.arrow') SETTINGS {settings}")
