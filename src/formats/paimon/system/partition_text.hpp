#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "formats/paimon/metadata/binary_row.hpp"
#include "io/object_store.hpp"
#include "prune/predicate.hpp"

namespace winnow::paimon {

/// The `partition` column of system tables.
class PartitionText {
 public:
  enum class Form : uint8_t {
    kPath,    ///< `k1=a/k2=b`, with the default name for NULL and for a blank string.
    kBraces,  ///< `{a, b}`, with `null`.
  };

  PartitionText(const Schema& schema, Form form, TimeZone& zone);

  std::string Of(std::span<const Datum> values) const;

  /// On the partition keys. It passes every partition whose text is among `texts`, and perhaps more. Nothing in the
  /// text is escaped, so it passes each way of reading one, and all partitions if it finds none.
  Predicate Matching(const ValueSet& texts) const;

  /// What comes before the value of a key, or after the last.
  const std::string& LiteralBefore(size_t key) const { return literals_[key]; }

 private:
  class Reader;

  const std::vector<DataField>& keys_;
  Form form_;
  TimeZone& zone_;
  std::string null_name_;
  std::vector<std::string> literals_;
};

/// What all the strings of a set start with.
std::string CommonPrefix(const ValueSet& texts);

}  // namespace winnow::paimon
