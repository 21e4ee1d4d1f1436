#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "prune/value_set.hpp"

namespace winnow {

/// A bounded number of ranges that hold all the values added. When there would be too many, the nearest are joined.
/// `Value` is `Int128` or `std::string`.
template <class Value>
class KeyRanges {
 public:
  using View = std::conditional_t<std::is_same_v<Value, std::string>, std::string_view, Value>;

  explicit KeyRanges(size_t most) : most_(most) {}

  void Add(View value);
  void Add(const KeyRanges& other);

  ValueSet Finish();
  /// Whether they hold nothing but the values added.
  bool is_exact() const { return is_exact_; }

 private:
  struct Range {
    Value least;
    Value most;
  };

  void Compact();

  size_t most_;
  std::vector<Range> ranges_;  ///< Ascending and apart.
  std::vector<Range> pending_;
  bool is_exact_ = true;
};

extern template class KeyRanges<Int128>;
extern template class KeyRanges<std::string>;

}  // namespace winnow
