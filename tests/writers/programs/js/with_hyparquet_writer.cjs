const { writeFileSync } = require("node:fs");
const given = require("./given.cjs");

const decimal = (precision) => ({ converted_type: "DECIMAL", precision, scale: 2 });
const ELEMENTS = {
  int8: { type: "INT32", converted_type: "INT_8" },
  int32: { type: "INT32" },
  int64: { type: "INT64" },
  uint32: { type: "INT32", converted_type: "UINT_32" },
  uint64: { type: "INT64", converted_type: "UINT_64" },
  float: { type: "FLOAT" },
  double: { type: "DOUBLE" },
  boolean: { type: "BOOLEAN" },
  text: { type: "BYTE_ARRAY", converted_type: "UTF8" },
  category: { type: "BYTE_ARRAY", converted_type: "UTF8" },
  blob: { type: "BYTE_ARRAY" },
  uuid: { type: "FIXED_LEN_BYTE_ARRAY", type_length: 16, logical_type: { type: "UUID" } },
  date: { type: "INT32", converted_type: "DATE" },
  timestamp: { type: "INT64", converted_type: "TIMESTAMP_MILLIS" },
  decimal9: { type: "INT32", ...decimal(9) },
  decimal18: { type: "INT64", ...decimal(18) },
};
const columns = given.columns(ELEMENTS);
const schema = [
  { name: "m", num_children: columns.length },
  ...columns.map(({ name, type }) => ({ name, repetition_type: "OPTIONAL", ...ELEMENTS[type] })),
];

// It takes a decimal as the number that it stands for.
const dataOf = ({ type, values }) =>
  type.startsWith("decimal") ? values.map((value) => (value === null ? null : Number(value) / 100)) : values;

import("hyparquet-writer").then(({ parquetWriteBuffer }) => {
  const write = (layout, options, columnOptions) => {
    const columnData = columns.map((column) => ({ name: column.name, data: dataOf(column), ...columnOptions }));
    writeFileSync(`${layout}.parquet`, Buffer.from(parquetWriteBuffer({ columnData, schema, ...options })));
  };
  write("defaults", {}, {});
  write("pages", { rowGroupSize: given.GROUP, pageSize: 4 * given.BLOCK }, { columnIndex: true, bloomFilter: true });
});
