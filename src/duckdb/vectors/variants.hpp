#pragma once

#include <cstddef>
#include <optional>

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

class VariantDecoder {
 public:
  /// Makes DuckDB's variants from a flat vector of Parquet's, which are structs of `metadata`, `value` and perhaps
  /// `typed_value`. The result may point into `stored`'s buffers, and shares their ownership.
  void Decode(db::Vector& stored, size_t count, db::Vector& out);

 private:
  /// A batch without binary values still needs a pool, and making one takes longer than decoding the batch.
  db::Vector EmptyPool(size_t count);

  std::optional<db::Vector> empty_pool_;
};

/// DuckDB's `variant_extract` takes a shredded number or text as it is, but converts the whole variant to get at an
/// object, as in the first step of `v.a.b`. This has such steps take the object as it is too.
void KeepVariantPathsShredded(db::Expression& expression);

}  // namespace winnow::host
