#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "duckdb/duckdb_api.hpp"
#include "duckdb/vectors/variants.hpp"
#include "types/column_writer.hpp"

namespace winnow::host {

/// Lets the core decode straight into a DuckDB vector, whose layout is the core's `Storage`.
class VectorWriter final : public ColumnWriter {
 public:
  explicit VectorWriter(bool takes_codes = true) : takes_codes_(takes_codes) {}

  /// Directs the next values into `vector`, which must be flat and empty, as a reset chunk leaves it.
  void Attach(db::Vector& vector) { vector_ = &vector; }

  void Start(size_t count) override;
  uint8_t* Values() override { return db::FlatVector::GetDataMutable(*vector_); }
  uint64_t* Validity() override;
  ColumnWriter& Child(size_t index) override;
  void Retain(const std::shared_ptr<const Buffer>& strings) override;
  bool TakesCodes() const override { return takes_codes_; }
  void WriteCodes(const std::shared_ptr<const DecodedDictionary>& dictionary, RowSet codes, bool with_nulls) override;
  ColumnWriter& Encoded(const ColumnType& stored) override;
  void Decode(size_t count) override;

 private:
  bool takes_codes_;
  db::Vector* vector_ = nullptr;
  std::vector<std::unique_ptr<VectorWriter>> children_;
  const Buffer* last_retained_ = nullptr;
  std::unique_ptr<db::Vector> encoded_;
  std::unique_ptr<VectorWriter> encoded_writer_;
  VariantDecoder variants_;

  // DuckDB caches hashes and function results under a dictionary's entry, so batches of one chunk share it.
  std::shared_ptr<const DecodedDictionary> dictionary_;
  db::buffer_ptr<db::DictionaryEntry> dictionary_entry_;
  bool dictionary_has_null_ = false;
};

/// Copies `rows` of a DuckDB vector, whose type must be ordered, to the core. Strings last as long as the vector's do.
void CopyRows(const db::Vector& vector, RowSet rows, ColumnWriter& out);

/// The inverse of `ToScalar`, for a type that is no string.
db::Value ToValue(const Scalar& scalar, const db::LogicalType& type);

}  // namespace winnow::host
