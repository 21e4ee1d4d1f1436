#pragma once

#include <cstddef>
#include <memory>

#include "parquet/metadata/footer.hpp"
#include "parquet/reader/column_plan.hpp"

namespace winnow::parquet {

/// The rule `shredded_values`. Returns a plan for only the typed leaves of a variant, without its metadata, its binary
/// values and its unused keys. Returns null for any other column, or if the row group may have a binary value that the
/// query needs.
std::unique_ptr<const ColumnPlan> PlanTypedVariant(const ColumnPlan& plan, const Footer& footer, size_t row_group);

}  // namespace winnow::parquet
