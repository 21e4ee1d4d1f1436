#include "encoding/message.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace winnow {
namespace {

enum class ValueTag : uint8_t { kNull, kInteger, kFloat, kBytes };

}  // namespace

std::string_view MessageReader::View() {
  const size_t size = Size();
  return {reinterpret_cast<const char*>(in_.Take(size)), size};
}

std::vector<size_t> MessageReader::Sizes() {
  return List([&] { return Size(); });
}

Cell MessageReader::Value(bool is_constant) {
  switch (static_cast<ValueTag>(Number())) {
    case ValueTag::kInteger:
      return Load<Int128>(in_.Take(sizeof(Int128)));
    case ValueTag::kFloat: {
      const auto number = std::bit_cast<double>(Number());
      return is_constant ? FloatConstant(number) : Int128{FloatKey(number)};
    }
    case ValueTag::kBytes:
      return Text();
    case ValueTag::kNull:
      break;
  }
  return std::nullopt;
}

std::vector<Cell> MessageReader::Values(bool are_constants) {
  return List([&] { return Value(are_constants); });
}

MessageWriter& MessageWriter::Text(std::string_view text) {
  Number(text.size());
  bytes_ += text;
  return *this;
}

MessageWriter& MessageWriter::Value(const Cell& cell, bool is_float) {
  if (!cell) {
    return Number(ValueTag::kNull);
  }
  if (const auto* text = std::get_if<std::string>(&*cell)) {
    return Number(ValueTag::kBytes).Text(*text);
  }
  const Int128 number = std::get<Int128>(*cell);
  return is_float ? Number(ValueTag::kFloat).Number(std::bit_cast<int64_t>(FloatOfKey(static_cast<int64_t>(number))))
                  : Number(ValueTag::kInteger).Number(number).Number(number >> 64);
}

MessageWriter& MessageWriter::Values(const std::vector<Cell>& cells, bool are_floats) {
  return List(cells, [&](const Cell& cell) { Value(cell, are_floats); });
}

}  // namespace winnow
