#include "types/scalar.hpp"

namespace winnow {

std::optional<Scalar> Successor(Scalar value) {
  if (auto* bytes = std::get_if<std::string>(&value)) {
    bytes->push_back('\0');
    return value;
  }
  Int128 next = 0;
  if (__builtin_add_overflow(std::get<Int128>(value), 1, &next)) {
    return std::nullopt;
  }
  return next;
}

std::optional<std::string> PrefixEnd(std::string prefix) {
  while (!prefix.empty() && prefix.back() == '\xFF') {
    prefix.pop_back();
  }
  if (prefix.empty()) {
    return std::nullopt;
  }
  prefix.back() = static_cast<char>(static_cast<uint8_t>(prefix.back()) + 1);
  return prefix;
}

}  // namespace winnow
