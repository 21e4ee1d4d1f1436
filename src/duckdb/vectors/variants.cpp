// Parquet stores each value of a variant in a group of two fields. `typed_value` has it if it is of the type for which
// the file is shredded, and `value` has any other in a binary form. DuckDB has a shredded form too, which shares
// the typed values. In the place of a binary value it has an index into a pool, to which only those are converted.

#include "duckdb/vectors/variants.hpp"

#include <algorithm>
#include <duckdb/common/types/variant/parquet_variant_iterator.hpp>
#include <duckdb/common/types/variant/variant_builder.hpp>
#include <duckdb/common/vector/shredded_vector.hpp>
#include <duckdb/function/variant/variant_shredding.hpp>
#include <utility>
#include <vector>

#include "duckdb/expressions/expressions.hpp"

namespace winnow::host {
namespace {

db::Vector* FieldNamed(db::Vector& group, std::string_view name) {
  if (group.GetType().id() != db::LogicalTypeId::STRUCT) {
    return nullptr;
  }
  const auto& fields = db::StructType::GetChildTypes(group.GetType());
  const auto found =
      std::ranges::find_if(fields, [&](const auto& field) { return field.first.GetIdentifierName() == name; });
  return found == fields.end() ? nullptr : &db::StructVector::GetEntries(group)[found - fields.begin()];
}

db::Vector MakeStruct(const std::vector<std::pair<db::Identifier, db::Vector*>>& fields, size_t count) {
  db::child_list_t<db::LogicalType> types;
  db::vector<db::Vector> children;
  for (const auto& [name, field] : fields) {
    types.emplace_back(name, field->GetType());
    children.push_back(db::Vector::Ref(*field));
  }
  db::Vector whole(db::LogicalType::STRUCT(std::move(types)),
                   db::make_buffer<db::VectorStructBuffer>(std::move(children), db::capacity_t(count)));
  db::FlatVector::SetSize(whole, count);
  return whole;
}

void CopyNulls(const db::Vector& from, size_t count, db::Vector& to) {
  const db::ValidityMask& validity = db::FlatVector::Validity(from);
  for (size_t row = 0; validity.CanHaveNull() && row < count; ++row) {
    if (!validity.RowIsValid(row)) {
      db::FlatVector::SetNull(to, row, true);
    }
  }
}

bool IsValid(const db::Vector* vector, size_t row) {
  return vector != nullptr && db::FlatVector::Validity(*vector).RowIsValid(row);
}

/// A batch of one value of a variant: the whole, an object's field, or an array's elements.
class ShreddedGroup {
 public:
  ShreddedGroup(db::Vector& group, size_t count, bool is_field)
      : binary_(FieldNamed(group, "value")),
        typed_(FieldNamed(group, "typed_value")),
        count_(count),
        is_field_(is_field) {
    if (Is(db::LogicalTypeId::STRUCT)) {
      for (db::Vector& field : db::StructVector::GetEntries(*typed_)) {
        parts_.emplace_back(field, count, /*is_field=*/true);
      }
    } else if (Is(db::LogicalTypeId::LIST)) {
      parts_.emplace_back(db::ListVector::GetChildMutable(*typed_), db::ListVector::GetListSize(*typed_),
                          /*is_field=*/false);
    }
    has_binary_ = (binary_ != nullptr && db::FlatVector::Validity(*binary_).CountValid(count) > 0) ||
                  std::ranges::any_of(parts_, &ShreddedGroup::has_binary_);
    places_.resize(has_binary_ ? count : 0);
  }

  bool has_binary() const { return has_binary_; }

  /// Adds the binary values of one row to the pool. Beside an object's typed fields, such a value has its other fields.
  void AddToPool(size_t row, const db::ParquetVariantIterator& iterator, db::VariantBuilder& pool) {
    if (!has_binary_) {
      return;
    }
    const bool is_typed = IsValid(typed_, row);
    if (IsValid(binary_, row) && (!is_typed || Is(db::LogicalTypeId::STRUCT))) {
      const db::string_t& value = db::FlatVector::GetData<db::string_t>(*binary_)[row];
      const auto* bytes = reinterpret_cast<const uint8_t*>(value.GetData());
      places_[row] = pool.LocalValue() + 1;
      iterator.EmitBinary(bytes, bytes + value.GetSize(), pool);
    }
    const db::list_entry_t within = Is(db::LogicalTypeId::LIST)
                                        ? db::FlatVector::GetData<db::list_entry_t>(*typed_)[row]
                                        : db::list_entry_t(row, 1);
    for (ShreddedGroup& part : parts_) {
      for (size_t i = 0; is_typed && i < within.length; ++i) {
        part.AddToPool(within.offset + i, iterator, pool);
      }
    }
  }

  /// A flat value that every row has needs no index. DuckDB takes a field of that form without looking at the rows.
  db::Vector ToShredded() const {
    if (typed_ != nullptr && parts_.empty() && db::FlatVector::Validity(*typed_).CountValid(count_) == count_) {
      return db::Vector::Ref(*typed_);
    }
    db::Vector index(db::LogicalType::UINTEGER, count_, db::VectorDataInitialization::ZERO_INITIALIZE);
    db::FlatVector::SetSize(index, count_);
    std::ranges::copy(places_, db::FlatVector::GetDataMutable<uint32_t>(index));
    // Where there is no value at all, the index 0 says that an object lacks the field, and NULL that it is null.
    if (!is_field_) {
      db::ValidityMask& validity = db::FlatVector::ValidityMutable(index);
      validity.SetAllInvalid(count_);
      for (size_t row = 0; row < count_ && has_binary_; ++row) {
        validity.Set(row, places_[row] != 0);
      }
    }
    db::Vector values = TypedValues();
    return MakeStruct({{db::Identifier("typed_value"), &values}, {db::Identifier("untyped_value_index"), &index}},
                      count_);
  }

 private:
  bool is_absent() const {
    return !has_binary_ && (typed_ == nullptr || db::FlatVector::Validity(*typed_).CountValid(count_) == 0);
  }
  bool Is(db::LogicalTypeId id) const { return typed_ != nullptr && typed_->GetType().id() == id; }

  db::Vector TypedValues() const {
    if (parts_.empty()) {
      return typed_ != nullptr ? db::Vector::Ref(*typed_)
                               : db::Vector(db::Value(db::LogicalType::INTEGER), db::count_t(count_));
    }
    db::Vector values = Is(db::LogicalTypeId::LIST) ? ToArrays() : ToObjects();
    CopyNulls(*typed_, count_, values);
    return values;
  }

  db::Vector ToObjects() const {
    std::vector<db::Vector> values;
    values.reserve(parts_.size());
    std::vector<std::pair<db::Identifier, db::Vector*>> fields;
    fields.reserve(parts_.size());
    for (size_t i = 0; i < parts_.size(); ++i) {
      // A field that no row has needn't be there. That is also how those look which the query doesn't use.
      if (!parts_[i].is_absent() || (fields.empty() && i + 1 == parts_.size())) {
        fields.emplace_back(db::StructType::GetChildName(typed_->GetType(), i),
                            &values.emplace_back(parts_[i].ToShredded()));
      }
    }
    return MakeStruct(fields, count_);
  }

  db::Vector ToArrays() const {
    const db::Vector elements = parts_[0].ToShredded();
    db::Vector arrays(db::LogicalType::LIST(elements.GetType()), count_);
    db::FlatVector::SetSize(arrays, count_);
    std::copy_n(db::FlatVector::GetData<db::list_entry_t>(*typed_), count_,
                db::FlatVector::GetDataMutable<db::list_entry_t>(arrays));
    db::ListVector::Append(arrays, elements, parts_[0].count_);
    return arrays;
  }

  const db::Vector* binary_;
  db::Vector* typed_;
  size_t count_;
  bool is_field_;
  std::vector<ShreddedGroup> parts_;
  bool has_binary_ = false;
  std::vector<uint32_t> places_;  ///< Where each binary value is among its row's in the pool, from 1.
};

/// Gives `BuildVariant` one row after another.
struct PoolSource {
  bool Emit(db::idx_t row, db::VariantBuilder& pool) {
    iterator.BeginRow(row);
    const db::ParquetVariantNode value = iterator.Root(row);
    if (value.IsNull() || value.GetTypeId() == db::VariantLogicalType::VARIANT_NULL) {
      null_rows.push_back(row);
      return true;
    }
    root.AddToPool(row, iterator, pool);
    return false;
  }

  db::ParquetVariantIterator iterator;
  ShreddedGroup& root;
  std::vector<size_t>& null_rows;
};

/// Takes a field that is a shredded object in every row, and returns whether it is.
bool ExtractShreddedObject(db::Vector& variants, const std::string& key, size_t count, db::Vector& out) {
  if (variants.GetVectorType() != db::VectorType::SHREDDED_VECTOR || !db::ShreddedVector::IsFullyShredded(variants)) {
    return false;
  }
  db::Vector* object = FieldNamed(db::ShreddedVector::GetShreddedVector(variants), "typed_value");
  db::Vector* field = object != nullptr ? FieldNamed(*object, key) : nullptr;
  const db::Vector* typed = field != nullptr ? FieldNamed(*field, "typed_value") : nullptr;
  if (typed == nullptr || typed->GetType().id() != db::LogicalTypeId::STRUCT ||
      typed->GetVectorType() != db::VectorType::FLAT_VECTOR ||
      db::FlatVector::Validity(*typed).CountValid(count) < count) {
    return false;
  }
  db::Vector both = MakeStruct({{db::Identifier("unshredded"), &db::ShreddedVector::GetUnshreddedVector(variants)},
                                {db::Identifier("shredded"), field}},
                               count);
  out.Shred(both, count);
  return true;
}

}  // namespace

void KeepVariantPathsShredded(db::Expression& expression) {
  db::ExpressionIterator::EnumerateChildren(expression, [&](db::Expression& operand) {
    KeepVariantPathsShredded(operand);
    const auto* inner =
        AsCallOf(expression, {"variant_extract"}) != nullptr ? AsCallOf(operand, {"variant_extract"}) : nullptr;
    const db::Value* key = inner != nullptr ? AsLiteral(*inner->GetChildren()[1]) : nullptr;
    if (key != nullptr && key->type().id() == db::LogicalTypeId::VARCHAR) {
      auto& function = operand.Cast<db::BoundFunctionExpression>().FunctionMutable();
      function.SetFunctionCallback([extract = function.GetFunctionCallback(), name = db::StringValue::Get(*key)](
                                       db::DataChunk& arguments, db::ExpressionState& state, db::Vector& out) {
        if (!ExtractShreddedObject(arguments.data[0], name, arguments.size(), out)) {
          extract(arguments, state, out);
        }
      });
    }
  });
}

db::Vector VariantDecoder::EmptyPool(size_t count) {
  if (!empty_pool_ || empty_pool_->size() != count) {
    db::BuildEmptyVariant(count, empty_pool_.emplace(db::VariantShredding::GetUnshreddedType(), 1));
  }
  return db::Vector::Ref(*empty_pool_);
}

void VariantDecoder::Decode(db::Vector& stored, size_t count, db::Vector& out) {
  db::Vector* typed = FieldNamed(stored, "typed_value");
  ShreddedGroup root(stored, count, /*is_field=*/false);
  db::Vector pool = root.has_binary() ? db::Vector(db::VariantShredding::GetUnshreddedType(), count) : EmptyPool(count);
  std::vector<size_t> null_rows;
  if (root.has_binary()) {
    std::vector<std::pair<db::Identifier, db::Vector*>> fields{{db::Identifier("value"), FieldNamed(stored, "value")}};
    if (typed != nullptr) {
      fields.emplace_back(db::Identifier("typed_value"), typed);
    }
    db::Vector group = MakeStruct(fields, count);
    PoolSource source{.iterator = db::ParquetVariantIterator(*FieldNamed(stored, "metadata"), group),
                      .root = root,
                      .null_rows = null_rows};
    db::BuildVariant(source, count, pool);
  } else {
    const bool has_nulls = typed == nullptr || db::FlatVector::Validity(*typed).CanHaveNull();
    for (size_t row = 0; row < count && has_nulls; ++row) {
      if (!IsValid(typed, row)) {
        null_rows.push_back(row);
      }
    }
  }
  db::Vector shredded = root.ToShredded();
  for (const size_t row : null_rows) {
    db::FlatVector::ValidityMutable(shredded).SetInvalid(row);
  }
  db::Vector both = MakeStruct({{db::Identifier("unshredded"), &pool}, {db::Identifier("shredded"), &shredded}}, count);
  out.Shred(both, count);
}

}  // namespace winnow::host
