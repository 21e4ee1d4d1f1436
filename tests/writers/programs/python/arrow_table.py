import pyarrow as pa

import given

_TYPES = {
    "int8": pa.int8(),
    "int32": pa.int32(),
    "int64": pa.int64(),
    "uint32": pa.uint32(),
    "uint64": pa.uint64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "boolean": pa.bool_(),
    "text": pa.string(),
    "category": pa.string(),
    "blob": pa.binary(),
    "uuid": pa.binary(16),
    "decimal9": pa.decimal128(9, 2),
    "decimal18": pa.decimal128(18, 2),
    "decimal30": pa.decimal128(30, 2),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "time": pa.time64("us"),
    "struct": pa.struct([("n", pa.int32())]),
    "list": pa.list_(pa.int32()),
}


def read():
    """A category comes in batches of two blocks: with one dictionary if it has no NULLs, and else with one each."""
    arrays = {}
    for name, type_, values in given.columns(_TYPES):
        arrays[name] = pa.array(values, _TYPES[type_])
        if type_ == "category":
            batches = given.pieces(values, 2 * given.BLOCK)
            arrays[name] = pa.chunked_array([_encode(batch, batch if None in values else values) for batch in batches])
    return pa.table(arrays)


def _encode(batch, among):
    names = given.categories(among)
    codes = pa.array([None if value is None else names.index(value) for value in batch], pa.int32())
    return pa.DictionaryArray.from_arrays(codes, pa.array(names))
