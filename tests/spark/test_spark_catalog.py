"""The catalog plugin finds Paimon's and Iceberg's tables by name, in a warehouse or through a REST catalog."""

import itertools
import re

import pytest

NUMBERS = itertools.count()


def plug_in(spark, **options):
    name = f"c{next(NUMBERS)}"
    spark.session.conf.set(f"spark.sql.catalog.{name}", "winnow.spark.Catalog")
    for option, value in options.items():
        spark.session.conf.set(f"spark.sql.catalog.{name}.{option}", str(value))
    return name


@pytest.mark.parametrize("is_served", [False, True])
def test_paimon(spark, java, rest, tmp_path, is_served):
    if is_served:
        warehouse, token = re.search(r"WAREHOUSE '(.*)', TOKEN '(.*)'", rest.attach()).groups()
        own, catalog = rest, plug_in(spark, type="paimon", uri=rest.location, warehouse=warehouse, token=token)
    else:
        own, catalog = java.warehouse(tmp_path), plug_in(spark, type="paimon", warehouse=tmp_path)
    table = own.create({"id": "INT", "dt": "STRING"}, partition="dt", name="by_name")
    table.write([(1, "a")]).write([(2, "b")])
    assert ("db",) in spark.rows(f"SHOW NAMESPACES IN {catalog}")
    assert ("db", "by_name", False) in spark.rows(f"SHOW TABLES IN {catalog}.db")
    rows, [scan] = spark.run(f"SELECT id FROM {catalog}.db.by_name ORDER BY id DESC LIMIT 1")
    assert (rows, scan.files_read) == ([("2",)], 1)
    assert spark.rows(f"SELECT id FROM {catalog}.db.by_name VERSION AS OF 1") == [(1,)]
    assert spark.rows(f"SELECT record_count FROM {catalog}.db.`by_name$partitions`") == [(1,), (1,)]
    for sql, message in (
        ("SELECT * FROM {}.db.none", "TABLE_OR_VIEW_NOT_FOUND"),
        ("SELECT * FROM {}.none.by_name", "TABLE_OR_VIEW_NOT_FOUND"),
        ("SHOW TABLES IN {}.none", "SCHEMA_NOT_FOUND"),
        ("DROP TABLE {}.db.by_name", "only reads"),
        ("INSERT INTO {}.db.by_name VALUES (3, 'c')", "does not support append"),
    ):
        with pytest.raises(Exception, match=message):
            spark.rows(sql.format(catalog))


def test_iceberg_through_rest(spark, hadoop, tmp_path):
    served = hadoop.java.serve(tmp_path)
    served.create({"id": "int"}, name=["db", "events"]).append([{"id": 7}])
    assert spark.rows(f"SELECT * FROM {plug_in(spark, type='iceberg', uri=served.location)}.db.events") == [(7,)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"warehouse": "/"}, "type must be paimon or iceberg"),
        ({"type": "paimon"}, "needs a warehouse or a uri"),
        ({"type": "paimon", "warehouse": "/", "tokn": "x"}, 'no option "tokn"'),
    ],
)
def test_bad_options(spark, options, message):
    with pytest.raises(Exception, match=message):
        spark.rows(f"SHOW NAMESPACES IN {plug_in(spark, **options)}")
