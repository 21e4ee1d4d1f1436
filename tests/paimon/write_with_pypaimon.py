"""Writes two tables into a warehouse, with whichever pypaimon is installed, from the rows of a Parquet file."""

import sys

import pyarrow.parquet as pq
from pypaimon import CatalogFactory, Schema

warehouse, source = sys.argv[1:]
rows = pq.read_table(source)
catalog = CatalogFactory.create({"warehouse": warehouse})
catalog.create_database("db", True)
options = {"file.format": "parquet", "metadata.stats-mode": "full"}
for name, layout in {
    "appended": {"partition_keys": ["day", "flag", "place"], "options": options},
    "keyed": {"primary_keys": ["id"], "options": options | {"bucket": "4"}},
}.items():
    catalog.create_table(f"db.{name}", Schema.from_pyarrow_schema(rows.schema, **layout), False)
    for batch in rows.to_batches(max_chunksize=len(rows) // 3):
        builder = catalog.get_table(f"db.{name}").new_batch_write_builder()
        write = builder.new_write()
        write.write_arrow_batch(batch)
        builder.new_commit().commit(write.prepare_commit())
        write.close()
