import fastparquet
import pandas as pd

import given

TYPES = {
    "int8": "Int8",
    "int32": "Int32",
    "int64": "int64",
    "uint32": "uint32",
    "uint64": "UInt64",
    "float": "float32",
    "double": "float64",
    "boolean": "boolean",
    "text": "object",
    "category": "category",
    "blob": "object",
    "timestamp": "datetime64[ns]",
}


def series(type_, values):
    return pd.Series(
        values, dtype=pd.CategoricalDtype(given.categories(values)) if type_ == "category" else TYPES[type_]
    )


frame = pd.DataFrame({name: series(type_, values) for name, type_, values in given.columns(TYPES)})
groups = {"row_group_offsets": given.GROUP, "compression": "ZSTD", "stats": True}
fastparquet.write("defaults.parquet", frame)
fastparquet.write("groups.parquet", frame, **groups)
fastparquet.write("int96.parquet", frame.filter(["id", "team", "moment"]), **groups, times="int96")
# NaN and NaT are then stored as values.
required = frame.filter(["id", "team", "nans", "nans32", "edges", "moment", "town", "prefix"])
fastparquet.write("required.parquet", required, **groups, has_nulls=False)
