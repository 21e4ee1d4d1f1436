#pragma once

// Finds and builds indexes for Index.scala.

#include <string>

#include "jni/scan_part.hpp"

namespace winnow::jni {

/// Reads a table's paths, the folder for indexes and a change of definition. The reply has the place of the table's
/// index, whether one is there, the changed definition, and the columns that it names.
std::string FindIndex(MessageReader& in, HadoopStore& store);

/// Replies with how many of the part's files its index describes.
std::string CountIndexedFiles(ScanPart& part);

/// Reads a definition, and whether to merge and forget too. Indexes the part's files, and replies with the counts.
std::string BuildIndex(MessageReader& in, ScanPart& part, const JavaObject& host);

}  // namespace winnow::jni
