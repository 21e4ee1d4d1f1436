#include "jni/batch.hpp"

#include "jni/process.hpp"

namespace winnow::jni {
namespace {

size_t CountSlots(const ColumnType& type) {
  size_t slots = 1;
  for (const ColumnType& child : type.children) {
    slots += CountSlots(child);
  }
  return slots;
}

size_t WidthOfRow(const ColumnType& type) {
  if (type.is_nested()) {
    return type.id == TypeId::kStruct ? 0 : sizeof(ListEntry);
  }
  return WidthOf(StorageOf(type));
}

}  // namespace

Batch::Vector::Vector(const ColumnType& type, Slot*& next_slot) : slot_(*next_slot++), width_(WidthOfRow(type)) {
  for (const ColumnType& child : type.children) {
    children_.push_back(std::make_unique<Vector>(child, next_slot));
  }
}

void Batch::Vector::Start(size_t count) {
  if (!values_ || count * width_ > values_.size()) {
    values_ = Buffer(Process::Get(), std::max(count, kBatchRows) * width_);
  }
  slot_ = {.values = values_.data(), .count = count};
  retained_.clear();
}

uint64_t* Batch::Vector::Validity() {
  if (slot_.validity == nullptr) {
    validity_.assign(MaskWords(slot_.count) + 1, ~uint64_t{0});
    slot_.validity = validity_.data();
  }
  return validity_.data();
}

void Batch::Vector::Retain(const std::shared_ptr<const Buffer>& strings) {
  if (retained_.empty() || retained_.back() != strings) {
    retained_.push_back(strings);
  }
}

Batch::Batch(const std::vector<ScanColumn>& columns, std::span<const size_t> chosen)
    : columns_(columns), chosen_(chosen.begin(), chosen.end()) {
  for (const size_t column : chosen) {
    slots_.resize(slots_.size() + CountSlots(columns[column].type));
  }
  Slot* next_slot = slots_.data();
  for (const size_t column : chosen) {
    vectors_.emplace_back(columns[column].type, next_slot);
  }
}

ColumnWriter* Batch::Writer(size_t position) {
  return columns_[chosen_[position]].is_file_constant() ? nullptr : &vectors_[position];
}

void Batch::WriteConstants(Table& table, size_t file, size_t count) {
  if (file == constants_file_ && count <= constants_count_) {
    return;
  }
  for (size_t position = 0; position < chosen_.size(); ++position) {
    if (const size_t column = chosen_[position]; columns_[column].is_file_constant()) {
      WriteConstant(columns_[column].type, table.Constant(file, column), count, vectors_[position]);
    }
  }
  constants_file_ = file;
  constants_count_ = count;
}

}  // namespace winnow::jni
