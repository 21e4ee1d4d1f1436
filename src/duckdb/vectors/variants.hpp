#pragma once

#include <cstddef>
#include <optional>

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

class VariantDecoder {
 public:
  /// Makes DuckDB's variants from a flat vector of Parquet's. Those are structs of `metadata`, `value` and perhaps
  /// `typed_value`, or of that alone. The result may point into `stored`'s buffers, and shares their ownership.
  void Decode(db::Vector& stored, size_t count, db::Vector& out);

 private:
  /// DuckDB keeps a batch's binary values in a pool. It needs one even if there are none, and making it is slow.
  db::Vector EmptyPool(size_t count);

  std::optional<db::Vector> empty_pool_;
};

/// DuckDB's `variant_extract` takes a shredded number or text as it is, but converts the whole variant to get at an
/// object, as in the first step of `v.a.b`. This has such steps take the object as it is too.
void KeepVariantPathsShredded(db::Expression& expression);

}  // namespace winnow::host
