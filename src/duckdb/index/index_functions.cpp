#include "duckdb/index/index_functions.hpp"

#include <algorithm>
#include <set>

#include "duckdb/errors.hpp"
#include "duckdb/index/indexed_source.hpp"
#include "formats/index_place.hpp"
#include "scan/index/index_builder.hpp"
#include "scan/index/index_status.hpp"

namespace winnow::host {
namespace indexing {
namespace {

using Row = std::vector<db::Value>;
using Columns = std::vector<std::pair<const char*, db::LogicalType>>;

db::Value Count(uint64_t count) { return db::Value::BIGINT(static_cast<int64_t>(count)); }
db::Value TextOrNull(const std::string& text) { return text.empty() ? db::Value() : db::Value(AsValidText(text)); }

struct Arguments final : db::TableFunctionData {
  db::Value source;
  index::DefinitionChange change;
};

/// One run of a function. All its work is done when it runs, and none when it is bound.
class Run : public db::GlobalTableFunctionState {
 public:
  /// Does a share of the work, and returns false once the `rows` are ready.
  virtual bool Step() { return false; }
  virtual double progress() const { return 1; }

  std::vector<Row> rows;
  size_t next_row = 0;
};

class Build final : public Run {
 public:
  static Columns Describe() {
    const db::LogicalType count = db::LogicalType::BIGINT;
    return {{"folder", db::LogicalType::VARCHAR},
            {"bytes", count},
            {"files", count},
            {"files_added", count},
            {"files_forgotten", count},
            {"files_not_indexed", count},
            {"reason", db::LogicalType::VARCHAR}};
  }

  Build(db::ClientContext& context, const Arguments& arguments)
      : source_(context, arguments.source), folder_(OpenOutputFolder(context, source_.index().location.folder)) {
    RequireOutsideTables(source_.store(), source_.index().location);
    const auto has_path = [this](const std::string& path) { return source_.WouldHave(path); };
    const auto has_column = [this](const std::string& name) { return source_.HasColumn(name); };
    // Writing a segment takes about as much again, and the rest is for pages.
    constexpr size_t kMaxHeldBytes = size_t{512} << 20;
    IndexBuilder::Options options{
        .definition = source_.index().DefinitionFor(arguments.change, has_path, has_column),
        .memory = std::min<size_t>(kMaxHeldBytes, db::BufferManager::GetBufferManager(context).GetMaxMemory() / 4),
        .threads = static_cast<size_t>(db::TaskScheduler::GetScheduler(context).NumberOfThreads()),
        .is_in_scope = has_path};
    const ScanEnvironment environment = source_.Open(options.definition.Columns()).Environment();
    builder_ = std::make_unique<IndexBuilder>(source_.request(), environment, source_.index(), source_.store(),
                                              *folder_, std::move(options));
  }

  bool Step() override {
    if (!rows.empty() || builder_->Step()) {
      return rows.empty();
    }
    const IndexBuilder::Result& result = builder_->result();
    rows = {{TextOrNull(source_.index().location.folder), Count(result.bytes), Count(result.files),
             Count(result.files_added), Count(result.files_forgotten), Count(result.files_not_indexed),
             TextOrNull(result.reason)}};
    return false;
  }
  double progress() const override { return builder_->progress(); }

 private:
  IndexedSource source_;
  std::unique_ptr<OutputFolder> folder_;
  std::unique_ptr<IndexBuilder> builder_;
};

class Status final : public Run {
 public:
  static Columns Describe() {
    const db::LogicalType count = db::LogicalType::BIGINT;
    const db::LogicalType text = db::LogicalType::VARCHAR;
    return {{"part", text},         {"expression", text}, {"bytes", count}, {"files", count},
            {"files_total", count}, {"folder", text},     {"problem", text}};
  }

  Status(db::ClientContext& context, const Arguments& arguments) {
    IndexedSource source(context, arguments.source);
    const index::Index& index = source.index();
    Table& table = source.Open({}).table().files();
    table.ListAllFiles(nullptr);
    std::vector<IndexPartStatus> parts = DescribeIndex(index, source.store(), table);
    if (parts.empty() && !index.problem.empty()) {
      parts.push_back({.part = "catalog", .expression = {}});
    }
    for (const IndexPartStatus& part : parts) {
      rows.push_back({part.part, TextOrNull(part.expression), Count(part.bytes), Count(part.files),
                      Count(table.file_count()), TextOrNull(index.location.folder), TextOrNull(index.problem)});
    }
  }
};

class Drop final : public Run {
 public:
  static Columns Describe() { return {{"folder", db::LogicalType::VARCHAR}, {"segments", db::LogicalType::BIGINT}}; }

  Drop(db::ClientContext& context, const Arguments& arguments) {
    IndexedSource source(context, arguments.source);
    const std::string& path = source.index().location.folder;
    const auto folder = OpenOutputFolder(context, path);
    const std::set<std::string> kept = SegmentsOfOthers(source);
    uint64_t segments = 0;
    for (const ListedFile& file : source.store().ListAfter(path, "")) {
      if (index::IsSegmentName(file.name) && !kept.contains(file.name)) {
        folder->Remove(file.name);
        ++segments;
      }
    }
    folder->Sweep(/*is_dropped=*/kept.empty());
    rows = {{TextOrNull(path), Count(segments)}};
  }

 private:
  /// Several tables may share an index. Throws if a segment is the source's and another's too.
  static std::set<std::string> SegmentsOfOthers(const IndexedSource& source) {
    const index::Index& index = source.index();
    const auto is_own = [&](const index::FileEntry& file) {
      return index.PathOf(file.name) == file.name || source.WouldHave(index.PathOf(file.name));
    };
    std::set<std::string> names;
    for (const index::StoredSegment& stored : index.segments) {
      const std::vector<index::FileEntry>& files = stored.segment->head().files;
      const auto other = std::ranges::find_if_not(files, is_own);
      if (other != files.end() && std::ranges::any_of(files, is_own)) {
        throw std::invalid_argument("The index in \"" + index.location.folder +
                                    "\" also covers other files, such as \"" + other->name +
                                    "\". To drop all of it, give the folder \"" + index.location.root + '"');
      }
      if (other != files.end()) {
        names.insert(stored.name);
      }
    }
    return names;
  }
};

template <class Work>
decltype(auto) WithIndexErrors(const Work& work) {
  try {
    return WithDuckDbErrors(work);
  } catch (const WriteError& error) {
    throw db::IOException(AsValidText(error.what()) + ". SET winnow_index_directory to keep the index elsewhere");
  } catch (const std::invalid_argument& error) {
    throw db::InvalidInputException(AsValidText(error.what()));
  }
}

/// A lone name may be given without a list around it.
std::optional<std::vector<std::string>> ListOption(const db::TableFunctionBindInput& input, const char* name) {
  const auto found = input.named_parameters.find(name);
  if (found == input.named_parameters.end() || found->second.IsNull()) {
    return std::nullopt;
  }
  const db::Value& given = found->second;
  std::vector<std::string> texts;
  for (const db::Value& text : given.type().id() == db::LogicalTypeId::LIST ? db::ListValue::GetChildren(given)
                                                                            : db::vector<db::Value>{given}) {
    if (text.IsNull() || text.type().id() != db::LogicalTypeId::VARCHAR) {
      throw db::BinderException("%s must be a list of strings, such as ['trace_id']", name);
    }
    texts.push_back(db::StringValue::Get(text));
  }
  return texts;
}

template <class Function>
db::unique_ptr<db::FunctionData> Bind(db::ClientContext& /*context*/, db::TableFunctionBindInput& input,
                                      db::vector<db::LogicalType>& types, db::vector<db::Identifier>& names) {
  for (const auto& [column, type] : Function::Describe()) {
    names.emplace_back(column);
    types.push_back(type);
  }
  auto arguments = db::make_uniq<Arguments>();
  arguments->source = input.inputs[0];
  arguments->change = {
      .keys = ListOption(input, "keys"), .words = ListOption(input, "words"), .totals = ListOption(input, "totals")};
  return arguments;
}

void Next(db::ClientContext& context, db::TableFunctionInput& input, db::DataChunk& chunk) {
  auto& run = input.global_state->Cast<Run>();
  while (WithIndexErrors([&] { return run.Step(); })) {
    // Handing the thread back lets DuckDB draw its progress bar and look for an interrupt.
    if (input.results_execution_mode == db::AsyncResultsExecutionMode::TASK_EXECUTOR) {
      input.async_result = db::AsyncResultType::HAVE_MORE_OUTPUT;
      return;
    }
    context.InterruptCheck();
  }
  for (size_t count = 0; count < STANDARD_VECTOR_SIZE && run.next_row < run.rows.size(); ++count, ++run.next_row) {
    for (size_t column = 0; column < chunk.ColumnCount(); ++column) {
      chunk.data[column].Append(run.rows[run.next_row][column]);
    }
  }
}

template <class Function>
db::TableFunction Make(const char* name) {
  const auto start = [](db::ClientContext& context,
                        db::TableFunctionInitInput& input) -> db::unique_ptr<db::GlobalTableFunctionState> {
    return WithIndexErrors([&] { return db::make_uniq<Function>(context, input.bind_data->Cast<Arguments>()); });
  };
  db::TableFunction function(name, {db::LogicalType::ANY}, Next, Bind<Function>, +start);
  function.table_scan_progress = [](db::ClientContext& /*context*/, const db::FunctionData* /*data*/,
                                    const db::GlobalTableFunctionState* run) {
    return 100 * run->Cast<Run>().progress();
  };
  return function;
}

}  // namespace
}  // namespace indexing

void RegisterIndexFunctions(db::ExtensionLoader& loader) {
  db::TableFunction build = indexing::Make<indexing::Build>("winnow_index");
  build.GetSignature().WithTypedKwargs("options", [](db::TypedKwargs& options) {
    for (const char* name : {"keys", "words", "totals"}) {
      options.Add(name, db::LogicalType::ANY);
    }
  });
  loader.RegisterFunction(build);
  loader.RegisterFunction(indexing::Make<indexing::Status>("winnow_index_status"));
  loader.RegisterFunction(indexing::Make<indexing::Drop>("winnow_drop_index"));
}

}  // namespace winnow::host
