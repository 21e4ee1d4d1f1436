#pragma once

// A file's record in the catalog has its footer, and the facts that reading its chunks has added: true bounds, the
// absence of NaN, and where pages lie. With those, a new process starts where a warm one would be.

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "parquet/metadata/footer.hpp"

namespace winnow::index {

/// The pages of some chunks, by row group and leaf.
using PageDirectories = std::map<std::pair<size_t, size_t>, parquet::PageDirectory>;

/// Returns the record of a file, with all that has been learned of its chunks so far.
std::string EncodeCatalogRecord(const parquet::Footer& footer, const PageDirectories& pages);

// These two throw a `FormatError` for a record that makes no sense.
std::string_view FooterIn(std::string_view record);
/// Teaches the chunks of some leaves, which must ascend, what the record knows of them.
void RecallFacts(std::string_view record, const parquet::Footer& footer, std::span<const size_t> leaves);

}  // namespace winnow::index
