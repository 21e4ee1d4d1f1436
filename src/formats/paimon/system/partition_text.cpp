#include "formats/paimon/system/partition_text.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "formats/paimon/values/parse_text.hpp"
#include "formats/paimon/values/text.hpp"

namespace winnow::paimon {
namespace {

/// Bounds the steps spent on splitting one text into values. A plain text takes about one for each key, but the ways to
/// split one that is full of separators multiply with each key. Giving up only loses the pruning.
constexpr size_t kMaxReadings = 256;

/// Returns the prefix that all strings from `first` up to, but not including, `end` start with.
std::string PrefixOfRange(const std::string& first, const std::string& end) {
  const size_t shared = std::ranges::mismatch(first, end).in1 - first.begin();
  for (size_t size = first.size(); size > shared; --size) {
    if (const auto after = PrefixEnd(first.substr(0, size)); !after || end <= *after) {
      return first.substr(0, size);
    }
  }
  return first.substr(0, shared);
}

/// Returns a superset of the strings that are `IsBlank`: white space starts with a byte below '!' or from 0xE1 on.
ValueSet BlankStrings() { return ValueSet::Below(std::string("!")).Union(ValueSet::AtLeast(std::string("\xE1"))); }

ValueSet IntegersStartingWith(std::string_view digits) {
  const auto start = ParseText({.id = TypeId::kInt64}, digits);
  if (!start || digits.find_first_not_of("0123456789") != std::string_view::npos) {
    return ValueSet::Everything();
  }
  ValueSet values;
  for (int more = 0; more < 19; ++more) {
    const Int128 first = std::get<Int128>(*start) * PowerOfTen(more);
    values = values.Union(ValueSet::Between(first, first + PowerOfTen(more) - 1));
  }
  return values;
}

/// Returns the dates or timestamps in the year, month or day with which the text starts. The dash after four digits
/// rules out a longer year. A zoned timestamp's text is local, so it gets a day's margin.
ValueSet MomentsStartingWith(const DataType& type, std::string_view text) {
  constexpr auto kDays = std::to_array<std::pair<size_t, int>>({{10, 1}, {7, 31}, {5, 366}});
  const Int128 ticks_per_day = type.is_timestamp() ? kNanosPerDay / type.nanos_per_tick() : 1;
  const int margin = type.has_zone() ? 1 : 0;
  for (const auto& [size, days] : kDays) {
    const bool has_part = text.size() >= size && text[4] == '-';
    if (const auto first =
            has_part ? ParseText({.id = TypeId::kDate}, text.substr(0, size == 5 ? 4 : size)) : std::nullopt) {
      const Int128 day = std::get<Int128>(*first);
      return ValueSet::Between((day - margin) * ticks_per_day, (day + days + margin) * ticks_per_day - 1);
    }
  }
  return ValueSet::Everything();
}

ValueSet ValuesStartingWith(const DataType& type, std::string_view text) {
  if (type.id == TypeId::kText && text.find('\\') == std::string_view::npos) {
    return ValueSet::StartingWith(std::string(text));
  }
  if (type.is_integer()) {
    return IntegersStartingWith(text);
  }
  return type.id == TypeId::kDate || type.is_timestamp() ? MomentsStartingWith(type, text) : ValueSet::Everything();
}

ValueSet ValuesWrittenAs(const DataType& type, std::string_view text) {
  const auto parsed = ParseText(type, text);
  const Cell value = parsed ? ToCell(*parsed) : Cell();
  if (!value || (type.is_string() && text.find("\\x") != std::string_view::npos)) {
    return ValueSet::Everything();
  }
  // The text of a time may lack its milliseconds, and that of an instant is local.
  Int128 margin = type.id == TypeId::kTime ? 1'000'000 : 0;
  margin = type.has_zone() ? kNanosPerDay / type.nanos_per_tick() : margin;
  return margin == 0 ? ValueSet::Of({*value})
                     : ValueSet::Between(std::get<Int128>(*value) - margin, std::get<Int128>(*value) + margin);
}

}  // namespace

/// Finds every way in which a text, or the start of one, can be cut into values.
class PartitionText::Reader {
 public:
  Reader(const PartitionText& text, bool is_prefix) : text_(text), is_prefix_(is_prefix) {}

  Predicate Read(std::string_view whole) {
    const auto readings = ReadFromKey(0, whole);
    return readings && tried_ <= kMaxReadings ? *readings : Predicate();
  }

 private:
  /// Reads `rest` as the text from this key's literal on. Returns nothing if it can't be that.
  std::optional<Predicate> ReadFromKey(size_t key, std::string_view rest) {
    const std::string& literal = text_.literals_[key];
    if (is_prefix_ && literal.starts_with(rest)) {
      return Predicate();
    }
    if (!rest.starts_with(literal) || ++tried_ > kMaxReadings) {
      return std::nullopt;
    }
    rest.remove_prefix(literal.size());
    if (key == text_.keys_.size()) {
      return rest.empty() ? std::optional(Predicate()) : std::nullopt;
    }
    std::vector<Predicate> readings;
    if (is_prefix_ && CanBeValue(key, rest)) {
      readings.push_back(Test(key, rest, /*is_start=*/true));
    }
    const bool is_last = text_.literals_[key + 1].empty();
    for (size_t end = is_last ? rest.size() : 0; end < rest.size() + static_cast<size_t>(!is_prefix_); ++end) {
      if (auto others = ReadFromKey(key + 1, rest.substr(end)); others && CanBeValue(key, rest.substr(0, end))) {
        readings.push_back(Predicate::AllOf({Test(key, rest.substr(0, end), /*is_start=*/false), std::move(*others)}));
      }
    }
    return readings.empty() ? std::nullopt : std::optional(Predicate::AnyOf(std::move(readings)));
  }

  bool CanBeValue(size_t key, std::string_view value) const {
    return text_.keys_[key].type.is_string() || value.find_first_of("/,}") == std::string_view::npos ||
           text_.null_name_.starts_with(value);
  }

  Predicate Test(size_t key, std::string_view value, bool is_start) const {
    const DataType& type = text_.keys_[key].type;
    const bool may_be_null = is_start ? text_.null_name_.starts_with(value) : text_.null_name_ == value;
    ValueSet values = is_start ? ValuesStartingWith(type, value) : ValuesWrittenAs(type, value);
    if (may_be_null && !is_start && !type.is_string() && !ParseText(type, value)) {
      values = {};
    }
    if (may_be_null && type.is_string() && text_.form_ == Form::kPath) {
      values = values.Union(BlankStrings());
    }
    return Predicate(ColumnTest{.column = key, .values = std::move(values), .null_passes = may_be_null});
  }

  const PartitionText& text_;
  bool is_prefix_;
  size_t tried_ = 0;
};

PartitionText::PartitionText(const Schema& schema, Form form, TimeZone& zone)
    : keys_(schema.partition_keys),
      form_(form),
      zone_(zone),
      null_name_(form == Form::kPath ? schema.default_partition_name() : "null") {
  if (form == Form::kPath) {
    for (const DataField& key : keys_) {
      literals_.push_back((literals_.empty() ? "" : "/") + key.name + "=");
    }
    literals_.emplace_back();
  } else {
    literals_.assign(keys_.size() + 1, ", ");
    literals_.front() = "{";
    literals_.back() = keys_.empty() ? "{}" : "}";
  }
}

std::string PartitionText::Of(std::span<const Datum> values) const {
  std::string text;
  for (size_t key = 0; key < keys_.size(); ++key) {
    const std::string value = CastText(keys_[key].type, values[key], zone_);
    text.append(literals_[key])
        .append(IsNull(values[key]) || (form_ == Form::kPath && IsBlank(value)) ? null_name_ : value);
  }
  return text + literals_.back();
}

Predicate PartitionText::Matching(const ValueSet& texts) const {
  const std::vector<Scalar>& flips = texts.flips();
  if (texts.starts_inside() || flips.size() % 2 == 1) {
    return {};
  }
  std::vector<Predicate> ranges;
  for (size_t i = 0; i < flips.size(); i += 2) {
    const auto& first = std::get<std::string>(flips[i]);
    const bool is_one = Successor(flips[i]) == flips[i + 1];
    ranges.push_back(
        Reader(*this, !is_one).Read(is_one ? first : PrefixOfRange(first, std::get<std::string>(flips[i + 1]))));
  }
  return Predicate::AnyOf(std::move(ranges));
}

std::string CommonPrefix(const ValueSet& texts) {
  const std::vector<Scalar>& flips = texts.flips();
  const bool is_bounded = !texts.starts_inside() && !flips.empty() && flips.size() % 2 == 0;
  return is_bounded ? PrefixOfRange(std::get<std::string>(flips.front()), std::get<std::string>(flips.back())) : "";
}

}  // namespace winnow::paimon
