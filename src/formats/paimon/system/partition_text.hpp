#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "formats/paimon/metadata/binary_row.hpp"
#include "io/object_store.hpp"
#include "prune/predicate.hpp"

namespace winnow::paimon {

/// Writes the `partition` column of system tables, and turns a filter on that text into one on the partition keys.
class PartitionText {
 public:
  enum class Form : uint8_t {
    kPath,    ///< `k1=a/k2=b`, with the default name for NULL and for a blank string.
    kBraces,  ///< `{a, b}`, with `null`.
  };

  PartitionText(const Schema& schema, Form form, TimeZone& zone);

  std::string Of(std::span<const Datum> values) const;

  /// Returns a predicate on the partition keys that passes every partition whose text is among `texts`, and perhaps
  /// more. Nothing in a text is escaped, so it may split into values in several ways. The predicate passes all of them,
  /// and passes every partition if a text can't be split at all.
  Predicate Matching(const ValueSet& texts) const;

  /// Returns the text that comes before the value of a key, or after the last.
  const std::string& LiteralBefore(size_t key) const { return literals_[key]; }

 private:
  class Reader;

  const std::vector<DataField>& keys_;
  Form form_;
  TimeZone& zone_;
  std::string null_name_;
  std::vector<std::string> literals_;
};

/// Returns the prefix that all the strings of a set start with.
std::string CommonPrefix(const ValueSet& texts);

}  // namespace winnow::paimon
