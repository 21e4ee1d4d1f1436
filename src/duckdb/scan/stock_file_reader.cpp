#include "duckdb/scan/stock_file_reader.hpp"

#include <algorithm>
#include <ranges>

#include "duckdb/errors.hpp"
#include "duckdb/files/file_access.hpp"
#include "duckdb/files/footers.hpp"
#include "duckdb/vectors/type_map.hpp"
#include "parquet/reader/chunk_reader.hpp"
#include "parquet/reader/column_matcher.hpp"
#include "parquet/reader/column_plan.hpp"
#include "prune/judge.hpp"

namespace winnow::host {
namespace {

bool HasFalseStatistics(const parquet::Footer& footer, const parquet::Field& field) {
  if (!field.children.empty()) {
    return std::ranges::any_of(field.children, [&](const auto& child) { return HasFalseStatistics(footer, child); });
  }
  return std::ranges::any_of(std::views::iota(size_t{0}, footer.row_groups().size()), [&](size_t row_group) {
    return footer.Chunk(row_group, field.leaf).trust.has_any_false();
  });
}

bool HasCast(const parquet::ColumnPlan& plan) {
  return plan.conversion ? !plan.conversion->keeps_bounds() : std::ranges::any_of(plan.children, HasCast);
}

db::unique_ptr<db::TableFilter> MakeRangeFilter(int64_t first, int64_t end) {
  const auto compare = [](db::ExpressionType how, int64_t with) {
    return db::BoundComparisonExpression::Create(
        how, db::make_uniq<db::BoundReferenceExpression>(db::LogicalType::BIGINT, 0),
        db::make_uniq<db::BoundConstantExpression>(db::Value::BIGINT(with)));
  };
  return db::make_uniq<db::ExpressionFilter>(db::make_uniq<db::BoundConjunctionExpression>(
      db::ExpressionType::CONJUNCTION_AND, compare(db::ExpressionType::COMPARE_GREATERTHANOREQUALTO, first),
      compare(db::ExpressionType::COMPARE_LESSTHAN, end)));
}

}  // namespace

StockFileReader::StockFileReader(db::ExecutionContext& context, ScanRun& run, size_t file)
    : context_(context.client),
      run_(run),
      table_(dynamic_cast<ParquetTable&>(run.table())),
      file_(file),
      bind_data_(run.data().stock->Copy()) {
  bind_data_->Cast<db::MultiFileBindData>().file_list =
      db::make_shared_ptr<db::SimpleMultiFileList>(db::vector<db::OpenFileInfo>{table_.info(file)});
  db::vector<db::ColumnIndex> columns = run.input().column_indexes;
  db::vector<db::LogicalType> types = table_.types();
  if (const auto read = TryReadFooter(context_, table_.info(file))) {
    RequireColumns(*read->footer->schema());
    NamingFile(table_.Path(file), [&] { ChooseFiltersToPushDown(*read->footer); });
    // DuckDB's reader can fail if it has to reshape a struct of which it was told to read only some fields.
    for (size_t i = 0; i < columns.size(); ++i) {
      const ScanColumn& column = table_.columns()[i];
      if (columns[i].HasChildren() && !columns[i].IsPushdownExtract() &&
          !parquet::MatchByName(*read->footer->schema(), column.name, {}, ToColumnType(table_.types()[i]),
                                run.data().binary_as_text)) {
        columns[i] = db::ColumnIndex(columns[i].GetPrimaryIndex());
      }
    }
    if (!float_leaves_.empty()) {
      const auto [first, end] = NamingFile(table_.Path(file), [&] { return NarrowByFloats(*read); });
      pushed_down_.PushFilter(db::ProjectionIndex(columns.size()), MakeRangeFilter(first, end));
      columns.emplace_back(db::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER);
      types.emplace_back(db::LogicalType::BIGINT);
    }
  }
  // DuckDB's reader knows no weights. It is given a column of the same type, which `Next` replaces.
  std::ranges::replace(columns, db::ColumnIndex(kWeightColumn),
                       db::ColumnIndex(db::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER));
  db::TableFunctionInitInput input(bind_data_.get(), columns, {}, pushed_down_.HasFilters() ? &pushed_down_ : nullptr);
  BlamingFile(table_.Path(file), [&] {
    global_state_ = run.data().stock_function->init_global(context_, input);
    local_state_ = run.data().stock_function->init_local(context, input, global_state_.get());
  });
  rows_.Initialize(db::BufferAllocator::Get(context_), types);

  for (const bool may_throw : {false, true}) {
    for (const Filter& filter : run.setup().filters().filters()) {
      if (!filter.is_hint && filter.may_throw == may_throw) {
        const ScanExpression& bound = run.setup().columns().expression(filter.host_id);
        filters_.emplace_back(&bound, std::make_unique<db::ExpressionExecutor>(context_, *bound.expression));
      }
    }
  }
}

/// Throws if the file lacks a column. DuckDB's reader would fail too, but it sees only this file, and its error would
/// call it the first of the glob.
void StockFileReader::RequireColumns(const parquet::Schema& schema) const {
  for (const ScanColumn& column : table_.columns()) {
    if (column.source == ScanColumn::Source::kStored && schema.Find(column.name) == nullptr &&
        !run_.data().stock->file_options.SchemaIsUnion()) {
      throw FileError(FileError::Kind::kMalformed, table_.Path(file_),
                      "schema mismatch in glob: it has no column \"" + column.name + "\", which \"" +
                          run_.data().list->files[0].path + "\" has. To read NULL there, set union_by_name = true");
    }
  }
}

/// DuckDB's reader may skip by the columns that need no cast. Bounds from before a cast are not to be trusted after it.
void StockFileReader::ChooseFiltersToPushDown(const parquet::Footer& footer) {
  const Settings& settings = run_.data().settings;
  if (!run_.input().filters || settings.verifies || settings.reliance == Reliance::kNone) {
    return;
  }
  const parquet::Schema& schema = *footer.schema();
  for (const auto& entry : *run_.input().filters) {
    const ScanColumn& column = table_.columns()[entry.GetIndex()];
    const auto& filter = entry.Filter().Cast<db::ExpressionFilter>();
    const parquet::Field* field = column.source == ScanColumn::Source::kStored ? schema.Find(column.name) : nullptr;
    if (field == nullptr || field->id != column.type.id || filter.expr->CanThrow() ||
        HasFalseStatistics(footer, *field)) {
      continue;
    }
    const auto plan = parquet::MatchByName(schema, column.name, {}, column.type, run_.data().binary_as_text);
    if (plan && !HasCast(*plan)) {
      pushed_down_.PushFilter(entry.GetIndex(), filter.Copy());
      if (column.type.is_float() && settings.rules.Has(Rule::kLearnedNans)) {
        float_leaves_.emplace(entry.GetIndex(), field->leaf);
      }
    }
  }
}

/// DuckDB's reader is told that a float may be NaN, and so can't skip by its upper bound. Winnow can look for itself,
/// and does so if only a NaN could keep a row group. It remembers the chunks that have none.
std::pair<int64_t, int64_t> StockFileReader::NarrowByFloats(const VersionedFooter& read) const {
  const auto file = OpenFile(context_, table_.info(file_), read.version);
  const parquet::ReadContext reading{.file = *file, .allocator = DatabaseState::Of(context_)};
  const Predicate wanted = run_.setup().request().AllFilters();
  const auto is_ruled_out = [&](size_t row_group, bool looks) {
    const FunctionZone zone([&](size_t column) {
      if (!float_leaves_.contains(column)) {
        return ColumnBounds{};
      }
      const parquet::ColumnChunk& chunk = read.footer->Chunk(row_group, float_leaves_.at(column));
      ColumnBounds bounds = chunk.stated.bounds;
      bounds.may_have_nans = bounds.may_have_nans && looks && !parquet::ChunkReader(chunk, reading).IsFreeOfNans();
      return bounds;
    });
    return Judge(wanted, zone) == Verdict::kNone;
  };
  const auto& row_groups = read.footer->row_groups();
  const auto is_needless = [&](size_t i) { return is_ruled_out(i, false) && is_ruled_out(i, true); };
  size_t first = 0;
  size_t end = row_groups.size();
  while (first < end && is_needless(first)) {
    ++first;
  }
  while (first < end && is_needless(end - 1)) {
    --end;
  }
  const auto start_of = [&](size_t i) { return i < row_groups.size() ? row_groups[i].first_row : read.footer->rows(); };
  return {start_of(first), start_of(end)};
}

bool StockFileReader::Next(db::DataChunk& out) {
  rows_.Reset();
  db::TableFunctionInput input(bind_data_.get(), local_state_.get(), global_state_.get());
  input.async_result = db::AsyncResultType::IMPLICIT;
  BlamingFile(table_.Path(file_), [&] { run_.data().stock_function->function(context_, input, rows_); });
  if (rows_.size() == 0) {
    return input.async_result.GetResultType() == db::AsyncResultType::HAVE_MORE_OUTPUT;
  }
  for (size_t column = 0; column < table_.types().size(); ++column) {
    if (table_.IsConstant(column)) {  // DuckDB's reader sees only this file, and would number it 0.
      rows_.data[column].Reference(table_.ConstantValue(file_, column), db::count_t(rows_.size()));
    }
  }
  ApplyFilters();
  if (rows_.size() > 0) {
    out.ReferenceColumns(rows_, {run_.setup().projection().begin(), run_.setup().projection().end()});
    run_.counters().rows_out += out.size();
  }
  return true;
}

void StockFileReader::ApplyFilters() {
  for (size_t i = 0; i < filters_.size() && rows_.size() > 0; ++i) {
    const auto& [filter, executor] = filters_[i];
    db::DataChunk input;
    for (const size_t column : filter->columns) {
      input.data.push_back(db::Vector::Ref(rows_.data[column]));
    }
    input.SetCardinalityUnsafe(rows_.size());
    db::SelectionVector passing(STANDARD_VECTOR_SIZE);
    if (const size_t kept = executor->SelectExpression(input, passing); kept < rows_.size()) {
      passing.Sort(kept);
      rows_.Slice(passing, kept);
    }
  }
}

}  // namespace winnow::host
