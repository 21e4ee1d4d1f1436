#include "filter/keys/key_batch.hpp"

namespace winnow {

template <class T>
std::weak_ordering KeyBatch::CompareAs(const Column& column, size_t a, size_t b) {
  const ColumnBatch& values = column.values;
  if (values.IsNull(a) || values.IsNull(b)) {
    return column.key.nulls_first ? values.IsNull(b) <=> values.IsNull(a) : values.IsNull(a) <=> values.IsNull(b);
  }
  const auto at_a = LoadKey<T>(values.values() + a * sizeof(T));
  const auto at_b = LoadKey<T>(values.values() + b * sizeof(T));
  return column.key.descending ? at_b <=> at_a : at_a <=> at_b;
}

KeyBatch::KeyBatch(const SortOrder& order) {
  for (size_t i = 0; i < order.size(); ++i) {
    const auto compare = VisitStorage(order[i].storage, []<class T>(std::type_identity<T>) { return &CompareAs<T>; });
    columns_.push_back({.key = order[i], .compare = compare});
  }
}

void KeyBatch::Read(RowSet rows, const KeyReader& read) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    read(i, rows, columns_[i].values);
  }
}

Key KeyBatch::At(size_t position) const {
  Key key;
  key.reserve(columns_.size());
  for (const Column& column : columns_) {
    key.push_back(column.values.At(column.key.storage, position));
  }
  return key;
}

}  // namespace winnow
