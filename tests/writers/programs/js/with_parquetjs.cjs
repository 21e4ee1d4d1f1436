// For parquetjs and its forks, which are installed under its name.
const parquet = require("parquetjs");
const given = require("./given.cjs");

// They refuse NaN, large unsigned numbers and times before 1970.
const TYPES = {
  int8: "INT_8",
  int32: "INT32",
  int64: "INT64",
  double: "DOUBLE",
  boolean: "BOOLEAN",
  text: "UTF8",
  category: "UTF8",
  blob: "BYTE_ARRAY",
};
const columns = given.columns(TYPES).filter(({ name, values }) => name !== "big" && !values.includes(NaN));

async function write(layout, options) {
  const fields = columns.map(({ name, type }) => [name, { type: TYPES[type], optional: true, compression: "GZIP" }]);
  const schema = new parquet.ParquetSchema(Object.fromEntries(fields));
  const writer = await parquet.ParquetWriter.openFile(schema, `${layout}.parquet`, options);
  for (const at of columns[0].values.keys()) {
    const spell = (value) => (typeof value === "bigint" ? Number(value) : (value ?? undefined));
    await writer.appendRow(Object.fromEntries(columns.map(({ name, values }) => [name, spell(values[at])])));
  }
  await writer.close();
}

async function main() {
  const pages = { rowGroupSize: given.GROUP, pageSize: given.BLOCK, useDataPageV2: false };
  await write("defaults", {});
  await write("pages", pages);
  await write("bloom", { ...pages, bloomFilters: columns.map(({ name }) => ({ column: name, numFilterBytes: 1024 })) });
}

main();
