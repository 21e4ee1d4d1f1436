#include "scan/index/index_search.hpp"

#include <algorithm>
#include <ranges>

#include "filter/text/text_search.hpp"

namespace winnow {
namespace {

using index::PostingSection;
using index::SectionKind;
using index::Term;

constexpr size_t kMaxSoughtKeys = 4096;
constexpr size_t kMaxSoughtTexts = 24;
// More pieces of a needle rule out more zones, but each is a look-up, and on an object store perhaps a request.
constexpr size_t kLocalTermsOfNeedle = 32;
constexpr size_t kRemoteTermsOfNeedle = 8;

/// Returns the leaf whose values are a column's, with the same `Scalar`s.
std::optional<size_t> FindLeafOf(const std::vector<ScanColumn>& columns, size_t column, const SchemaMatch& match,
                                 const parquet::Footer& footer) {
  const ScanColumn& wanted = columns[column];
  if (wanted.is_part() && wanted.part.kind != parquet::ColumnPart::Kind::kElement) {
    return std::nullopt;  // A variant's field may have values outside its leaf.
  }
  const StoredColumn& stored = match.columns[wanted.is_part() ? wanted.inputs[0] : column];
  const auto leaf_of = [&](const parquet::ColumnPlan& plan) {
    const bool is_as_stored = plan.conversion && plan.conversion->keeps_bounds() && !plan.encoded_type && !stored.cast;
    return is_as_stored ? std::optional(plan.field->leaf) : std::nullopt;
  };
  return wanted.is_part() ? leaf_of(parquet::FindPart(stored.plan, wanted.part, wanted.type, footer).plan)
                          : leaf_of(stored.plan);
}

std::vector<Term> InOrder(std::vector<Term> terms) {
  std::ranges::sort(terms);
  terms.erase(std::ranges::unique(terms).begin(), terms.end());
  return terms;
}

RowMask UnknownZonesOf(const PostingSection& section) {
  RowMask zones(MaskWords(section.blocks.zones));
  for (const uint32_t zone : section.unknown_zones) {
    OrBit(zones.data(), zone, true);
  }
  return zones;
}

Rule RuleOf(const PostingSection& section) {
  return section.kind == SectionKind::kKeys ? Rule::kIndexKeys : Rule::kIndexWords;
}

}  // namespace

/// Shows the judge some zones of a file.
class IndexSearch::SearchedZone final : public Zone {
 public:
  SearchedZone(IndexSearch& owner, const BoundFile& file, RowRange zones) : owner_(owner), file_(file), zones_(zones) {}

  ColumnBounds Bounds(size_t /*column*/) const override { return {}; }
  Verdict LookCloser(const ColumnTest& test) const override {
    const auto found = std::ranges::find(owner_.searches_, &test, &Search::test);
    return found != owner_.searches_.end() && Lacks(found - owner_.searches_.begin()) ? Verdict::kNone : Verdict::kSome;
  }

  bool Lacks(size_t search) const {
    const bool lacks = !owner_.MayMatch(search, file_, zones_);
    rule_ = lacks ? RuleOf(*file_.sections[search]) : rule_;
    return lacks;
  }
  /// Returns the rule that has last found something lacking.
  std::optional<Rule> rule() const { return rule_; }

 private:
  IndexSearch& owner_;
  const BoundFile& file_;
  RowRange zones_;
  mutable std::optional<Rule> rule_;
};

IndexSearch::IndexSearch(ScanContext& context, index::IndexReader& reader)
    : context_(context), reader_(reader), is_remote_(!index::IsLocal(reader.index().location.folder)) {
  const std::vector<index::StoredSegment>& segments = reader.index().segments;
  if (std::ranges::all_of(segments, [](const auto& stored) { return stored.segment->head().postings.empty(); })) {
    return;
  }
  const std::vector<Filter>& filters = context.request().filters;
  for (size_t i = 0; i < filters.size(); ++i) {
    filters[i].predicate.ForEachTest([&](const ColumnTest& test) { AddTest(i, test); });
    const auto has_terms = [](const std::string& needle) { return !index::TermsOfNeedle(needle, 1).empty(); };
    if (filters[i].search && std::ranges::all_of(filters[i].search->sought().any_of, has_terms)) {
      const std::vector<std::string>& needles = filters[i].search->sought().any_of;
      searches_.push_back(
          {.filter = i, .column = filters[i].searched_column, .sought = {needles.begin(), needles.end()}});
    }
  }
  hits_.resize(segments.size());
  for (size_t i = 0; i < segments.size(); ++i) {
    hits_[i].resize(segments[i].segment->head().postings.size() * searches_.size());
  }
}

void IndexSearch::AddTest(size_t filter, const ColumnTest& test) {
  const std::vector<ScanColumn>& columns = context_.request().columns;
  const auto [source, transform] =
      columns[test.column].derivation.value_or(ScanColumn::Derivation{.column = test.column, .transform = {}});
  const bool is_element = columns[source].is_part() && columns[source].part.kind == parquet::ColumnPart::Kind::kElement;
  // A wide range is for bounds to judge. On an object store, each key may take as many requests as a file does.
  size_t most = std::clamp<size_t>(4 * test.values.flips().size(), 64, kMaxSoughtKeys);
  most = is_remote_ ? std::min<size_t>(most, std::max<size_t>(32, context_.table.total_file_count() / 2)) : most;
  auto members = test.null_passes ? std::nullopt : test.values.Members(most);
  if (members && (is_element || columns[source].source == ScanColumn::Source::kStored)) {
    searches_.push_back(
        {.filter = filter, .test = &test, .column = source, .transform = transform, .sought = std::move(*members)});
  }
}

bool IndexSearch::Serves(const PostingSection& section, const Search& search) const {
  const bool is_text = StorageOf(context_.request().columns[search.column].type) == Storage::kString;
  if (section.kind == SectionKind::kWords) {
    return is_text && search.transform == index::Transform() && search.sought.size() <= kMaxSoughtTexts;
  }
  return search.test != nullptr && section.transform.Serves(search.transform) &&
         (is_text || section.transform == index::Transform());
}

std::optional<IndexSearch::BoundFile> IndexSearch::Bind(index::Entry entry, const SchemaMatch& match,
                                                        const parquet::Footer& footer) const {
  BoundFile file{.entry = entry, .sections = {}};
  const std::vector<PostingSection>& sections = reader_.index().HeadOf(entry).postings;
  bool is_served = false;
  for (const Search& search : searches_) {
    const auto leaf = FindLeafOf(context_.request().columns, search.column, match, footer);
    const auto found = std::ranges::find_if(sections, [&](const PostingSection& section) {
      return leaf && section.leaves[entry.file] == *leaf + 1 && context_.Uses(RuleOf(section)) &&
             Serves(section, search);
    });
    file.sections.push_back(found == sections.end() ? nullptr : &*found);
    is_served |= found != sections.end();
  }
  return is_served ? std::optional(std::move(file)) : std::nullopt;
}

std::optional<RowMask> IndexSearch::FindKeys(const Search& search, uint32_t segment, const PostingSection& section) {
  index::TextKeys text_keys(section.transform);
  std::vector<Term> terms;
  for (const Scalar& value : search.sought) {
    const auto* text = std::get_if<std::string>(&value);
    const auto term = text != nullptr ? text_keys.TermFor(*text) : index::TermOfNumber(std::get<Int128>(value));
    if (!term) {
      return std::nullopt;
    }
    terms.push_back(*term);
  }
  terms = InOrder(std::move(terms));
  RowMask zones = UnknownZonesOf(section);
  size_t hit = section.unknown_zones.size();
  // Many keys are looked up in growing rounds, so that little is lost where they turn out to be everywhere.
  for (size_t first = 0, count = 32; first < terms.size(); first += std::exchange(count, 2 * count)) {
    const auto some = std::span(terms).subspan(first, std::min(count, terms.size() - first));
    const auto postings = first > 0 && 8 * hit > 7 * size_t{section.blocks.zones}
                              ? std::nullopt
                              : reader_.FindPostings(segment, section, some, context_.io_pool());
    if (!postings) {
      return std::nullopt;
    }
    for (const index::Posting posting : *postings) {
      hit += static_cast<size_t>(!GetBit(zones.data(), index::ZoneOf(posting)));
      OrBit(zones.data(), index::ZoneOf(posting), true);
    }
  }
  return zones;
}

std::optional<RowMask> IndexSearch::FindWords(const Search& search, uint32_t segment, const PostingSection& section) {
  std::vector<std::vector<Term>> of_needles;
  std::vector<Term> all;
  for (const Scalar& needle : search.sought) {
    const size_t most = is_remote_ ? kRemoteTermsOfNeedle : kLocalTermsOfNeedle;
    if (of_needles.emplace_back(InOrder(index::TermsOfNeedle(std::get<std::string>(needle), most))).empty()) {
      return std::nullopt;
    }
    all.insert(all.end(), of_needles.back().begin(), of_needles.back().end());
  }
  const auto postings = reader_.FindPostings(segment, section, InOrder(std::move(all)), context_.io_pool());
  if (!postings) {
    return std::nullopt;
  }
  RowMask zones = UnknownZonesOf(section);
  for (const std::vector<Term>& terms : of_needles) {
    std::vector<uint8_t> terms_found(section.blocks.zones);
    for (const Term term : terms) {
      for (const index::Posting posting : std::ranges::equal_range(*postings, term, {}, index::TermOf)) {
        OrBit(zones.data(), index::ZoneOf(posting), ++terms_found[index::ZoneOf(posting)] == terms.size());
      }
    }
  }
  return zones;
}

bool IndexSearch::MayMatch(size_t search, const BoundFile& file, RowRange zones) {
  const PostingSection* section = file.sections[search];
  if (section == nullptr) {
    return true;
  }
  const size_t number = section - reader_.index().HeadOf(file.entry).postings.data();
  Hits& hits = hits_[file.entry.segment][number * searches_.size() + search];
  if (!hits.zones.is_made()) {
    const std::scoped_lock lock(hits.mutex);  // The other threads would only repeat the requests.
    hits.zones.Get([&] {
      return section->kind == SectionKind::kKeys ? FindKeys(searches_[search], file.entry.segment, *section)
                                                 : FindWords(searches_[search], file.entry.segment, *section);
    });
  }
  const std::optional<RowMask>& found = *hits.zones.IfMade();
  const uint32_t first = reader_.index()[file.entry].first_zone;
  return !found || std::ranges::any_of(std::views::iota(first + zones.first, first + zones.end),
                                       [&](uint32_t zone) { return GetBit(found->data(), zone); });
}

std::optional<Rule> IndexSearch::RuleOut(const BoundFile& file, RowRange zones, const SatisfiedFilters& satisfied) {
  const SearchedZone zone(*this, file, zones);
  for (size_t i = 0; i < searches_.size(); ++i) {
    const auto& [filter, test, column, transform, sought] = searches_[i];
    const bool is_judged = test != nullptr && i > 0 && searches_[i - 1].filter == filter;
    if (satisfied.Has(filter) || is_judged) {
      continue;
    }
    const bool fails =
        test == nullptr ? zone.Lacks(i) : Judge(context_.request().filters[filter].predicate, zone) == Verdict::kNone;
    if (const auto rule = zone.rule(); fails && rule) {
      return rule;
    }
  }
  return std::nullopt;
}

}  // namespace winnow
