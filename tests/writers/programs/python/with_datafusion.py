"""DataFusion writes with parquet-rs."""

import datafusion

import arrow_table
import given

context = datafusion.SessionContext(datafusion.SessionConfig().with_target_partitions(1))
context.register_record_batches("t", [arrow_table.read().to_batches()])
pages = {
    "max_row_group_size": given.GROUP,
    "write_batch_size": given.BLOCK,
    "data_page_row_count_limit": given.BLOCK,
    "statistics_enabled": "page",
}
plain = {**pages, "dictionary_enabled": "false", "writer_version": "2.0"}
bloom = {**pages, "bloom_filter_on_write": "true", "bloom_filter_ndv": given.GROUP}
context.sql("COPY t TO 'defaults.parquet'").collect()
for layout, options in {"pages": pages, "plain": plain, "bloom": bloom}.items():
    spelled = ", ".join(f"'format.{name}' '{value}'" for name, value in options.items())
    context.sql(f"COPY t TO '{layout}.parquet' OPTIONS ({spelled})").collect()
