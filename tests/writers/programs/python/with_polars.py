import polars as pl

import given

TYPES = {
    "int8": pl.Int8,
    "int32": pl.Int32,
    "int64": pl.Int64,
    "uint32": pl.UInt32,
    "uint64": pl.UInt64,
    "float": pl.Float32,
    "double": pl.Float64,
    "boolean": pl.Boolean,
    "text": pl.Utf8,
    "category": pl.Categorical,
    "blob": pl.Binary,
    "date": pl.Date,
    "timestamp": pl.Datetime("us"),
    "time": pl.Time,
    "struct": pl.Struct({"n": pl.Int32}),
    "list": pl.List(pl.Int32),
}
if given.release(pl) >= (1, 0):
    TYPES.update({f"decimal{digits}": pl.Decimal(digits, 2) for digits in (9, 18, 30)})


def series(name, type_, values):
    is_enum = type_ == "category" and None not in values
    return pl.Series(name, values, pl.Enum(given.categories(values)) if is_enum else TYPES[type_])


frame = pl.DataFrame([series(*column) for column in given.columns(TYPES)])
frame.write_parquet("defaults.parquet")
frame.write_parquet("groups.parquet", statistics=True, row_group_size=given.GROUP)
# Polars sizes pages in bytes, so the narrow columns need a smaller size to get several.
frame.write_parquet("pages.parquet", statistics=True, row_group_size=given.GROUP, data_page_size=10 * given.BLOCK)
frame.write_parquet("small_pages.parquet", statistics=True, row_group_size=given.GROUP, data_page_size=given.BLOCK)
if given.release(pl) >= (1, 30):
    frame.lazy().sink_parquet("streamed.parquet", row_group_size=given.GROUP, data_page_size=4 * given.BLOCK)
