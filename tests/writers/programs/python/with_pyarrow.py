import pyarrow as pa
import pyarrow.parquet as pq

import arrow_table
import given

(major, _), table = given.release(pa), arrow_table.read()
groups = {"row_group_size": given.GROUP, "version": "2.6" if major >= 6 else "2.0", "compression": "zstd"}
pages = {**groups, "data_page_size": 1, **({"write_batch_size": given.BLOCK} if major >= 8 else {})}

pq.write_table(table, "defaults.parquet")
pq.write_table(table, "pages.parquet", **pages)
pq.write_table(table, "plain.parquet", **pages, use_dictionary=False, use_deprecated_int96_timestamps=True)
if 8 <= major <= 12:
    # A category's page then starts in one batch and ends in the next.
    pq.write_table(table, "straddling.parquet", **groups, write_batch_size=given.BLOCK // 2, data_page_size=300)
if major >= 13:
    pq.write_table(table, "indexed.parquet", **pages, write_page_index=True, data_page_version="2.0")
if major >= 25:
    filters = {field.name: {"ndv": given.GROUP} for field in table.schema if field.name not in ("flag", "tags")}
    pq.write_table(table, "bloom.parquet", **groups, bloom_filter_options=filters)
