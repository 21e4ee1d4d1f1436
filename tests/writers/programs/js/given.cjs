const { readFileSync } = require("node:fs");

const bytes = (text) => Buffer.from(text, "hex");
const PARSERS = {
  int8: Number,
  int32: Number,
  uint32: Number,
  float: Number,
  double: Number,
  int64: BigInt,
  uint64: BigInt,
  decimal9: BigInt,
  decimal18: BigInt,
  decimal30: BigInt,
  text: String,
  category: String,
  blob: bytes,
  uuid: bytes,
  boolean: (text) => text === "true",
  date: (text) => new Date(text * 86_400_000),
  timestamp: (text) => new Date(text / 1000),
};

exports.BLOCK = 64;
exports.GROUP = 256;

/** The columns on standard input whose type is a key of `types`. */
exports.columns = (types) =>
  readFileSync(0, "utf8")
    .split("\n")
    .map((line) => line.split("\t"))
    .filter(([, type]) => type in types)
    .map(([name, type, ...texts]) => ({ name, type, values: texts.map((text) => (text === "\\N" ? null : PARSERS[type](text))) }));
