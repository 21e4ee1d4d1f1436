#include "formats/iceberg/scan/splits.hpp"

#include <deque>
#include <utility>

#include "encoding/message.hpp"
#include "formats/iceberg/scan/data_files.hpp"

namespace winnow::iceberg {
namespace {

/// Writes the part of an entry that is needed once its file is known to be wanted.
void WriteEntry(const ContentFile& file, MessageWriter& out) {
  const auto write_text = [&](std::string_view text) { out.Text(text); };
  out.Number(file.content).Text(file.path);
  out.Number(file.partition->spec_id).Values(file.partition->values).Text(file.partition->key);
  out.Number(file.rows).Number(file.size).Number(file.sequence_number);
  out.List(file.equality_ids, [&](int64_t id) { out.Number(id); });
  out.Maybe(file.vector, [&](ByteRange range) { out.Number(range.offset).Number(range.size); });
  const Metrics none;
  const Metrics& metrics = file.content == ContentFile::Content::kData ? file.metrics : none;
  out.List(metrics.columns(), [&](const Metrics::Column& column) {
    out.Number(column.id).Maybe(metrics.Lower(column), write_text).Maybe(metrics.Upper(column), write_text);
    out.Number(column.nulls).Number(column.nans);
  });
}

ContentFile ReadEntry(MessageReader& in) {
  ContentFile file{.content = static_cast<ContentFile::Content>(in.Number()),
                   .path = in.Text(),
                   .format = {},
                   .partition = std::make_shared<Partition>(
                       Partition{.spec_id = in.Number(), .values = in.Values(), .key = in.Text()}),
                   .rows = in.Size(),
                   .size = in.Size(),
                   .sequence_number = in.Number(),
                   .equality_ids = in.List([&] { return in.Number(); }),
                   .vector = in.Maybe([&] { return ByteRange{.offset = in.Size(), .size = in.Size()}; })};
  for (size_t left = in.Size(); left > 0; --left) {
    const auto id = static_cast<int32_t>(in.Number());
    const auto lower = in.Maybe([&] { return in.View(); });
    const auto upper = in.Maybe([&] { return in.View(); });
    const int64_t nulls = in.Number();
    file.metrics.Add(id, lower, upper, nulls, in.Number());
  }
  file.metrics.Finish();
  return file;
}

/// Owns what the files of some splits point to, in the place of their manifests.
class SplitFiles final : public DataFiles {
 public:
  SplitFiles(const ScanServices& services, const PinnedTable& table, const ScanRequest& request,
             std::span<const std::string> splits)
      : DataFiles(services, table, request) {
    std::vector<DataFile> files;
    for (const std::string& split : splits) {
      MessageReader in(split);
      auto entry = std::make_shared<const ContentFile>(ReadEntry(in));
      files.push_back({.entry = entry, .deletes = in.List([&]() -> const ContentFile* {
                         return &deletes_.emplace_back(ReadEntry(in));
                       })});
    }
    Append(std::move(files));
  }

 private:
  std::deque<ContentFile> deletes_;
};

}  // namespace

std::string WriteSplit(const DataFile& file) {
  MessageWriter out;
  WriteEntry(*file.entry, out);
  return out.List(file.deletes, [&](const ContentFile* deletes) { WriteEntry(*deletes, out); }).bytes();
}

std::unique_ptr<Table> ReadSplits(const ScanServices& services, const PinnedTable& table, const ScanRequest& request,
                                  std::span<const std::string> splits) {
  return std::make_unique<SplitFiles>(services, table, request, splits);
}

}  // namespace winnow::iceberg
