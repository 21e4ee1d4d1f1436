#pragma once

#include <cstddef>
#include <span>

#include "types/column_writer.hpp"

namespace winnow::jni {

/// Turns at most `kBatchRows` of Spark's `UnsafeRow`s, each after its size in eight bytes, into a batch for each of
/// their fields, which are of ordered types. Strings point into `rows`.
void ReadUnsafeRows(const Bytes& rows, size_t count, std::span<const ColumnType> types, std::span<ColumnBatch> out);

}  // namespace winnow::jni
