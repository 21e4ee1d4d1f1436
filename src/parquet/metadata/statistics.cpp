#include "parquet/metadata/statistics.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "parquet/reader/conversion.hpp"

namespace winnow::parquet {
namespace {

/// The deprecated fields compare as signed, which is wrong for unsigned integers and for anything held in bytes.
bool SortsAsSigned(const Leaf& leaf) { return !leaf.type.is_unsigned_integer() && !IsByteArray(leaf.physical); }

std::optional<Scalar> ToScalar(const Leaf& leaf, std::optional<std::string_view> bytes) {
  if (!bytes) {
    return std::nullopt;
  }
  const Conversion conversion(leaf);
  if (conversion.storage() == Storage::kString) {
    return std::string(*bytes);
  }
  if (bytes->empty() || (leaf.width() != 0 && bytes->size() != leaf.width())) {
    return std::nullopt;
  }
  const auto* stored = reinterpret_cast<const uint8_t*>(bytes->data());
  if (conversion.is_copy()) {
    return LoadScalar(conversion.storage(), stored);
  }

  Buffer copy(Allocator::System(), bytes->size());
  std::ranges::copy(*bytes, copy.data());
  std::array<uint8_t, sizeof(Int128)> converted{};
  try {
    conversion.Apply({.data = Bytes(std::move(copy)), .count = 1, .width = bytes->size()}, RowSet::Run(0, 1),
                     converted.data());
  } catch (const FormatError&) {
    return std::nullopt;
  }
  Scalar value = LoadScalar(conversion.storage(), converted.data());
  // An integer that doesn't fit its annotation wraps, and then bounds nothing.
  const bool is_narrowed = conversion.width() < leaf.width() && leaf.physical != PhysicalType::kFixedByteArray &&
                           leaf.physical != PhysicalType::kInt96;
  if (is_narrowed && value != LoadScalar(leaf.width() == 4 ? Storage::kInt32 : Storage::kInt64, stored)) {
    return std::nullopt;
  }
  return value;
}

/// Returns a bound above every string that `max` may have been truncated from.
std::optional<Scalar> RaiseTruncatedMax(const Leaf& leaf, const std::string& max) {
  if (leaf.type.id != TypeId::kBinary) {
    return max + '\xFF';  // No UTF-8 text has this byte.
  }
  return PrefixEnd(max);
}

void SetRange(const Statistics& statistics, const Leaf& leaf, ColumnBounds& bounds) {
  const bool use_deprecated = !statistics.min && !statistics.max && SortsAsSigned(leaf);
  const auto min = use_deprecated ? statistics.deprecated_min : statistics.min;
  const auto max = use_deprecated ? statistics.deprecated_max : statistics.max;
  if (leaf.physical == PhysicalType::kInt96 && min != max) {
    return;  // Writers disagree on the order of INT96, but equal bounds hold in any order.
  }
  auto lower = ToScalar(leaf, min);
  auto upper = ToScalar(leaf, max);
  if (lower.has_value() != min.has_value() || upper.has_value() != max.has_value()) {
    return;  // One bound that makes no sense discredits the other.
  }
  const Scalar nan = Int128{kNanKey};
  // A NaN bound may come from a writer whose comparisons failed on NaN, so neither bound says anything of the numbers.
  if ((leaf.type.is_float() && (lower == nan || upper == nan)) || (lower && upper && *lower > *upper)) {
    return;
  }
  if (upper && statistics.max_is_exact != true && std::holds_alternative<std::string>(*upper)) {
    upper = RaiseTruncatedMax(leaf, std::get<std::string>(*upper));
  }
  bounds.lower = std::move(lower);
  bounds.upper = std::move(upper);
}

}  // namespace

Statistics Statistics::Read(ThriftReader& in) {
  Statistics statistics;
  in.Struct([&](int id) {
    // clang-format off
    switch (id) {
      case 1: statistics.deprecated_max = in.Binary(); break;
      case 2: statistics.deprecated_min = in.Binary(); break;
      case 3: statistics.null_count = in.Integer(); break;
      case 5: statistics.max = in.Binary(); break;
      case 6: statistics.min = in.Binary(); break;
      case 7: statistics.max_is_exact = in.Boolean(); break;
      case 8: statistics.min_is_exact = in.Boolean(); break;
      case 9: statistics.nan_count = in.Integer(); break;
      default: break;
    }
    // clang-format on
  });
  return statistics;
}

ColumnBounds Statistics::ToPageBounds(const Leaf& leaf, uint32_t rows, const Trust& trust) const {
  return ToBounds(leaf, rows, trust, !trust.has_false_page_bounds);
}

ColumnBounds Statistics::ToBounds(const Leaf& leaf, uint32_t rows, const Trust& trust, bool uses_range) const {
  if (!leaf.type.is_ordered()) {
    return {};
  }
  const bool has_range = min || max || deprecated_min || deprecated_max;
  // Some writers leave the NULLs of a struct or list out of the counts of what is in it.
  const bool is_nested = leaf.max_definition > (leaf.element.repetition == Repetition::kOptional ? 1 : 0);
  const std::optional<int64_t> nulls = trust.has_false_null_counts ? std::nullopt : null_count;
  ColumnBounds bounds{
      .may_have_values = leaf.max_definition == 0 || leaf.max_repetition > 0 || nulls != rows || has_range,
      .may_have_nulls = is_nested || (leaf.max_definition > 0 && nulls != 0),
      .may_have_nans = leaf.type.is_float() && nan_count != 0,
      .is_doubtful = !trust.is_trusted};
  // A decimal too wide for 128 bits is read as a double, and rounding needn't keep its order.
  if (uses_range && (leaf.type.id != TypeId::kDouble || leaf.physical == PhysicalType::kDouble)) {
    SetRange(*this, leaf, bounds);
  }
  return bounds;
}

ChunkSummary Statistics::ToSummary(const Leaf& leaf, uint32_t rows, const Trust& trust) const {
  ChunkSummary summary{.bounds = ToBounds(leaf, rows, trust, !trust.has_false_chunk_bounds)};
  if (!trust.is_trusted) {
    return summary;
  }
  // Only strings are ever truncated without the file saying so.
  const bool is_exact_unless_said = leaf.type.is_ordered() && StorageOf(leaf.type) != Storage::kString;
  summary.is_lower_exact = min_is_exact.value_or(is_exact_unless_said);
  summary.is_upper_exact = max_is_exact.value_or(is_exact_unless_said);
  if (null_count && *null_count >= 0 && std::cmp_less_equal(*null_count, rows)) {
    summary.null_count = static_cast<uint32_t>(*null_count);
  }
  return summary;
}

}  // namespace winnow::parquet
