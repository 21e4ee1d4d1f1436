#include "duckdb/vectors/vector_writer.hpp"

#include <cstring>
#include <utility>

#include "duckdb/vectors/type_map.hpp"
#include "types/error.hpp"

namespace winnow::host {
namespace {

static_assert(kBatchRows <= STANDARD_VECTOR_SIZE);
static_assert(sizeof(StringRef) == sizeof(db::string_t) && StringRef::kInlineBytes == db::string_t::INLINE_LENGTH);
static_assert(sizeof(ListEntry) == sizeof(db::list_entry_t));

class RetainedBuffer final : public db::AuxiliaryDataHolder {
 public:
  explicit RetainedBuffer(std::shared_ptr<const Buffer> buffer) : buffer_(std::move(buffer)) {}

 private:
  std::shared_ptr<const Buffer> buffer_;
};

db::buffer_ptr<db::DictionaryEntry> ToEntry(const DecodedDictionary& dictionary, const db::LogicalType& type,
                                            bool with_null) {
  const size_t size = dictionary.size + (with_null ? 1 : 0);
  auto entry = db::DictionaryVector::CreateReusableDictionary(type, size);
  std::memcpy(db::FlatVector::GetDataMutable(entry->data), dictionary.values.data(),
              size * db::GetTypeIdSize(type.InternalType()));
  if (with_null) {
    db::FlatVector::SetNull(entry->data, dictionary.size, true);
  }
  if (type.InternalType() == db::PhysicalType::VARCHAR) {
    db::StringVector::AddAuxiliaryData(entry->data, db::make_uniq<RetainedBuffer>(dictionary.strings));
  }
  return entry;
}

}  // namespace

void VectorWriter::Start(size_t count) {
  // A struct passes these on to all that lies within it, so its fields needn't do so again.
  if (vector_->size() != count || vector_->GetType().InternalType() != db::PhysicalType::STRUCT) {
    vector_->Reserve(count);
    db::FlatVector::SetSize(*vector_, count);
  }
  last_retained_ = nullptr;
}

uint64_t* VectorWriter::Validity() {
  db::ValidityMask& mask = db::FlatVector::ValidityMutable(*vector_);
  mask.EnsureWritable();
  return mask.GetData();
}

ColumnWriter& VectorWriter::Child(size_t index) {
  while (children_.size() <= index) {
    children_.push_back(std::make_unique<VectorWriter>(takes_codes_));
  }
  const bool is_list = vector_->GetType().InternalType() == db::PhysicalType::LIST;
  children_[index]->Attach(is_list ? db::ListVector::GetChildMutable(*vector_)
                                   : db::StructVector::GetEntries(*vector_)[index]);
  return *children_[index];
}

void VectorWriter::Retain(const std::shared_ptr<const Buffer>& strings) {
  if (std::exchange(last_retained_, strings.get()) != strings.get()) {
    db::StringVector::AddAuxiliaryData(*vector_, db::make_uniq<RetainedBuffer>(strings));
  }
}

/// NULL gets an entry only once it is needed. With one, DuckDB tests each row for NULL, and its aggregate searches each
/// batch for the entry that it hasn't yet seen.
void VectorWriter::WriteCodes(const std::shared_ptr<const DecodedDictionary>& dictionary, RowSet codes,
                              bool with_nulls) {
  if (dictionary != dictionary_ || (with_nulls && !dictionary_has_null_)) {
    dictionary_entry_ = ToEntry(*dictionary, vector_->GetType(), with_nulls);
    dictionary_ = dictionary;
    dictionary_has_null_ = with_nulls;
  }
  db::SelectionVector selection(codes.size());
  std::memcpy(selection.data(), codes.list(), codes.size() * sizeof(db::sel_t));
  vector_->Dictionary(dictionary_entry_, selection, codes.size());
}

ColumnWriter& VectorWriter::Encoded(const ColumnType& stored) {
  encoded_ = std::make_unique<db::Vector>(ToLogicalType(stored));
  if (!encoded_writer_) {
    encoded_writer_ = std::make_unique<VectorWriter>(/*takes_codes=*/false);
  }
  encoded_writer_->Attach(*encoded_);
  return *encoded_writer_;
}

void VectorWriter::Decode(size_t count) {
  Start(count);
  try {
    if (count > 0 && vector_->GetType().id() == db::LogicalTypeId::GEOMETRY) {
      db::Geometry::FromBinary(*encoded_, *vector_, count, /*strict=*/true);
    } else if (count > 0) {
      variants_.Decode(*encoded_, count, *vector_);
    }
  } catch (const db::Exception& exception) {
    const db::ErrorData error(exception);
    if (error.Type() == db::ExceptionType::OUT_OF_MEMORY) {
      throw;
    }
    throw FormatError("a value of the type " + vector_->GetType().ToString() + " is malformed: " + error.RawMessage());
  }
}

void CopyRows(const db::Vector& vector, RowSet rows, ColumnWriter& out) {
  db::UnifiedVectorFormat from;
  vector.ToUnifiedFormat(from);
  out.Start(rows.size());
  uint8_t* values = out.Values();
  VisitStorage(StorageOf(ToResultType(vector.GetType())), [&]<class T>(std::type_identity<T>) {
    rows.ForEach([&](size_t i, size_t row) {
      std::memcpy(values + i * sizeof(T), from.data + from.sel->get_index(row) * sizeof(T), sizeof(T));
    });
    if (from.validity.CanHaveNull()) {
      uint64_t* validity = out.Validity();
      rows.ForEach([&](size_t i, size_t row) {
        if (!from.validity.RowIsValid(from.sel->get_index(row))) {
          ClearBitIf(validity, i, true);
          std::memset(values + i * sizeof(T), 0, sizeof(T));  // DuckDB leaves garbage under a NULL.
        }
      });
    }
  });
}

db::Value ToValue(const Scalar& scalar, const db::LogicalType& type) {
  db::Vector vector(type, 1);
  VectorWriter writer;
  writer.Attach(vector);
  WriteConstant(ToResultType(type), scalar, 1, writer);
  return vector.GetValue(0);
}

}  // namespace winnow::host
