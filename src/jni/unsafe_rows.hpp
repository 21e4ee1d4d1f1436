#pragma once

#include <cstddef>
#include <span>

#include "types/column_writer.hpp"

namespace winnow::jni {

/// Turns at most `kBatchRows` of Spark's `UnsafeRow`s into a column batch for each field. Each row is preceded by its
/// size in eight bytes. The types must pass `Types.isOrdered` in Types.scala. Strings point into `rows`.
void ReadUnsafeRows(const Bytes& rows, size_t count, std::span<const ColumnType> types, std::span<ColumnBatch> out);

}  // namespace winnow::jni
