import uuid

import duckdb

import given

TYPES = {
    "int8": "TINYINT",
    "int32": "INTEGER",
    "int64": "BIGINT",
    "uint32": "UINTEGER",
    "uint64": "UBIGINT",
    "float": "FLOAT",
    "double": "DOUBLE",
    "boolean": "BOOLEAN",
    "text": "VARCHAR",
    "category": "towns",
    "blob": "BLOB",
    "uuid": "UUID",
    "decimal9": "DECIMAL(9, 2)",
    "decimal18": "DECIMAL(18, 2)",
    "decimal30": "DECIMAL(30, 2)",
    "date": "DATE",
    "timestamp": "TIMESTAMP",
    "time": "TIME",
    "interval": "INTERVAL",
    "struct": "STRUCT(n INTEGER)",
    "list": "INTEGER[]",
}
SPELLINGS = {
    "uuid": lambda value: str(uuid.UUID(bytes=value)),
    "blob": lambda value: "".join(f"\\x{byte:02x}" for byte in value),
    "interval": lambda value: f"{value.days} days",
    "struct": lambda value: str(value).replace("None", "NULL"),
}


def literal(type_, value):
    """Values go as text, since some releases bind NaN as NULL."""
    return "NULL" if value is None else "'" + SPELLINGS.get(type_, str)(value).replace("'", "''") + "'"


columns = given.columns(TYPES)
towns = given.categories([value for _, type_, values in columns if type_ == "category" for value in values])
lists = [
    f"unnest([{', '.join(literal(type_, value) for value in values)}])::{TYPES[type_]} AS {name}"
    for name, type_, values in columns
]
con = duckdb.connect(config={"threads": 1})
con.execute(f"CREATE TYPE towns AS ENUM ({', '.join(literal('text', town) for town in towns)})")
con.execute(f"CREATE TABLE t AS SELECT {', '.join(lists)}")
con.execute("COPY t TO 'defaults.parquet'")

# DuckDB ends a row group only between batches, and each side of a union is one.
groups = " UNION ALL ".join(f"SELECT * FROM t WHERE id // {given.GROUP} = {group}" for group in range(3))
options = f"ROW_GROUP_SIZE {given.GROUP}, COMPRESSION zstd"
con.execute("SET preserve_insertion_order = false")
con.execute(f"COPY ({groups}) TO 'groups.parquet' ({options})")
if given.release(duckdb) >= (1, 2):
    # Only a column with a dictionary gets a Bloom filter.
    con.execute(f"COPY ({groups}) TO 'bloom.parquet' ({options}, DICTIONARY_SIZE_LIMIT 1000, PARQUET_VERSION v2)")
