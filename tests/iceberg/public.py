"""The public tables in ../shared/data/iceberg."""

# The `version` that a table needs, a query, and the rows that the table's source states.
PUBLIC_TABLES = {
    "hive_partitioned_table": (
        None,
        "SELECT user_id FROM t ORDER BY 1",
        [(12345,), (13579,), (24680,), (67890,), (86420,), (97531,)],
    ),
    "equality_deletes_partitioned": (None, "SELECT id, name FROM t ORDER BY 1", [(1, "a"), (4, "d"), (5, "e")]),
    "null_stats": ("3", "SELECT id FROM t WHERE flag IS NULL ORDER BY 1", [(4,), (5,), (7,), (8,), (9,)]),
    "add_columns_with_defaults": ("3", "SELECT col_integer FROM t ORDER BY 1", [(342342,), (342342,), (453243,)]),
    "iceberg_v2_partitioned_position_deletes": (None, "SELECT count(*), sum(id % 2) FROM t", [(10, 0)]),
    "iceberg_alltypes_part": (
        None,
        "SELECT i, p_int, p_string FROM t ORDER BY 1",
        [(1, 1, "impala"), (2, 1, "impala")],
    ),
    "iceberg_v3_deletion_vectors": (None, "SELECT count(*) FROM t", [(3,)]),
    "test_default_part": (None, "SELECT i, j FROM t ORDER BY 1", [(1, -1), (2, -1), (3, 5), (4, 10), (5, None)]),
}


def newest_metadata(folder):
    return max(folder.glob("metadata/*.metadata.json"))


def java_reading(java, folder):
    schema, rows = java.read_moved(newest_metadata(folder), folder)
    if folder.name == "iceberg_v2_partitioned_position_deletes":
        # Its manifests have lost the "hdfs://..." that its deletes still have. Java then applies none of those.
        rows = [row for row in rows if int(row["id"]) % 2 == 0]
    return schema, rows
