#include "parquet/thrift.hpp"

#include <limits>
#include <utility>

namespace winnow::parquet {

int64_t ThriftReader::Integer() {
  Require(IsInteger(), "a metadata field has the wrong type");
  return std::exchange(next_, Type::kConsumed) == Type::kByte ? static_cast<int8_t>(in_.Byte()) : in_.ZigZag();
}

uint32_t ThriftReader::Count() {
  const int64_t value = Integer();
  Require(value >= 0 && value <= std::numeric_limits<int32_t>::max(), "a size or count is out of range");
  return static_cast<uint32_t>(value);
}

bool ThriftReader::Boolean() {
  if (next_ == Type::kTrue || next_ == Type::kFalse) {
    return std::exchange(next_, Type::kConsumed) == Type::kTrue;
  }
  Consume(Type::kByte);
  return in_.Byte() == 1;
}

std::string_view ThriftReader::Binary() {
  Consume(Type::kBinary);
  const uint64_t size = in_.Varint();
  return {reinterpret_cast<const char*>(in_.Take(size)), size};
}

int ThriftReader::Union() {
  int member = 0;
  Struct([&](int id) { member = id; });
  return member;
}

std::string_view ThriftReader::Skip() {
  constexpr int kDeepest = 64;
  Require(++skip_depth_ <= kDeepest, "metadata is nested too deeply");
  const uint8_t* start = in_.position();
  switch (next_) {
    case Type::kTrue:
    case Type::kFalse:
      break;
    case Type::kByte:
    case Type::kI16:
    case Type::kI32:
    case Type::kI64:
      Integer();
      break;
    case Type::kDouble:
      in_.Take(8);
      break;
    case Type::kUuid:
      in_.Take(16);
      break;
    case Type::kBinary:
      Binary();
      break;
    case Type::kSet:
    case Type::kList:
      next_ = Type::kList;
      List([] {});
      break;
    case Type::kMap:
      SkipMap();
      break;
    case Type::kStruct:
      Struct([](int /*id*/) {});
      break;
    default:
      throw FormatError("a metadata field has an unknown type");
  }
  next_ = Type::kConsumed;
  --skip_depth_;
  return {reinterpret_cast<const char*>(start), static_cast<size_t>(in_.position() - start)};
}

void ThriftReader::SkipMap() {
  const uint64_t size = in_.Varint();
  const uint8_t types = size == 0 ? 0 : in_.Byte();
  for (uint64_t i = 0; i < size; ++i) {
    for (const unsigned type : {types >> 4, types & 0x0F}) {
      next_ = ElementType(type);
      Skip();
    }
  }
}

}  // namespace winnow::parquet
