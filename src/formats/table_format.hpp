#pragma once

// What the hosts know of table formats. A format implements `TableFormat`, `TableSnapshot`, `SnapshotFiles` and
// perhaps `Catalog`, and adds itself to the list in formats.cpp. Each host then has a table function, an ATTACH and a
// source for it. All of these report bad input by throwing a `FileError` that names the file.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "formats/system_rows.hpp"
#include "io/object_store.hpp"
#include "rest/client.hpp"
#include "scan/scan_context.hpp"

namespace winnow {

class Catalog;
class TableFormat;

struct Moment {
  int64_t millis = 0;  ///< Since the epoch.
  auto operator<=>(const Moment&) const = default;
};

/// Which snapshot is wanted: the latest, one by its id, a tag (or else an id as text), or the last one at a time.
using TimeTravel = std::variant<std::monostate, int64_t, std::string, Moment>;

/// The parts of a name or path such as `orders$branch_b$files`.
struct TableName {
  std::string table;
  std::string branch = {};        ///< Empty for the main one.
  std::string system_table = {};  ///< Empty for the table itself.
  /// The values of the format's own options to its table function, as text: see `TableFormat::Names`.
  std::map<std::string, std::string> options = {};
};

/// Takes a system table's name and a branch off the end of a name, as in `orders$branch_b$files`.
TableName ParseSuffixes(std::string name, bool (*is_system_table)(const std::string& suffix));

struct TableColumn {
  std::string name;
  ColumnType type;                 ///< `kOther` if Winnow can't read it. A query that leaves it out still runs.
  std::string declared_type = {};  ///< As the format spells it, for errors.
  bool is_file_constant = false;   ///< If so, a scan asks `Table::Constant` for it.
  // These two are only shown to the user. Nothing relies on them.
  bool is_required = false;
  bool is_in_primary_key = false;
};

/// What a format may use while a scan runs. All of it outlives the scan's `SnapshotFiles`.
struct ScanServices {
  ObjectStore& store;
  ScanHost& host;
  MetadataCache& metadata;
  ScanCounters& counters;  ///< The format adds the manifests and bytes that it reads, and what its own rules skip.
};

/// One reading of a system table, such as `t$files`.
struct SystemRequest {
  ObjectStore& store;
  /// The system table's columns, and after them perhaps fields of its structs and computed columns.
  std::vector<ScanColumn> columns;
  /// On those columns. The format may use it to read less. The host filters the rows again.
  Predicate predicate;
  std::vector<bool> is_used;  ///< Whether the query uses each column. Any value will do for the others.
  RuleSet rules;
  ScanCounters& counters;
};

/// The files of a snapshot, for one run of one scan. A cluster plans them once, and sends each task its splits.
class SnapshotFiles : public Table {
 public:
  /// Files with the same split number go to one task, as reading one of them takes reading the others, as in a merge.
  virtual size_t SplitOf(size_t file) const = 0;
  /// Returns all that `TableSnapshot::OpenSplits` needs to know of the split that this file is in.
  virtual std::string SaveSplit(size_t file) const = 0;
};

/// A table at one version. It never changes, any thread may use it, and it must outlive the files that it plans.
class TableSnapshot {
 public:
  virtual ~TableSnapshot() = default;

  virtual const TableFormat& format() const = 0;
  /// The table's folder. With the branch, it tells whether two names mean one table.
  virtual const std::string& location() const = 0;
  virtual const std::string& branch() const = 0;
  /// Returns nothing if the table has had no commit.
  virtual std::optional<int64_t> id() const = 0;
  /// Returns an estimate for the host's planner only, or nothing if the format doesn't say.
  virtual std::optional<uint64_t> estimated_rows() const = 0;

  /// Returns the columns of the table, or of the system table that `TableFormat::ParseName` has named.
  virtual std::vector<TableColumn> Columns(const std::string& system_table) const = 0;
  /// Throws if the table uses something that keeps Winnow from reading any of its rows. `Plan` checks that too.
  virtual void RequireReadable() const = 0;

  /// Returns the files that a scan has to consider. It may leave out those in which no row passes `predicate`, and
  /// should read no more than it takes to know the manifests: see `Table::ListFiles`. A column of the request is one of
  /// `Columns` by name, unless it has none. A nameless file constant is the host's own, and may have any value.
  virtual std::unique_ptr<SnapshotFiles> Plan(const ScanServices& services, const ScanRequest& request,
                                              const Predicate& predicate) const = 0;
  /// Returns the files with these `paths` out of splits that `SaveSplit` gave. It reads no manifest.
  virtual std::unique_ptr<Table> OpenSplits(const ScanServices& services, const ScanRequest& request,
                                            std::span<const std::string> splits,
                                            std::span<const std::string> paths) const = 0;

  virtual SystemRows ReadSystemTable(const std::string& system_table, const SystemRequest& request) const = 0;

  /// Returns this table at the version of `other`, which has the same format, location and branch. All scans of one
  /// query see one version that way, even where a commit comes between their binds.
  virtual std::shared_ptr<const TableSnapshot> AtVersionOf(const TableSnapshot& other) const = 0;
  /// Returns bytes from which `TableFormat::Restore` makes this snapshot again, in another process of the same build.
  virtual std::string Save() const = 0;

  /// Throws the error for a table that has a `feature` which Winnow doesn't read.
  [[noreturn]] void Refuse(const std::string& feature) const;
  /// Throws that error if Winnow can't read the column's type.
  void RequireReadableType(const TableColumn& column) const;
};

/// What a user has said of a REST catalog, in an ATTACH and its secret.
struct CatalogLogin {
  rest::Url url;
  std::string warehouse;  ///< Chooses among those that the server has, and may be empty.
  rest::Options options;
  std::map<std::string, std::string> settings = {};  ///< Those of `TableFormat::Names::catalog_options` that are given.
  std::vector<rest::Url> scopes = {};                ///< All URLs that the secret is for, if there is one.
};

/// A table format. There is one object for each, which has no state.
class TableFormat {
 public:
  /// An option of the table function, beside `version`, `timestamp` and `branch`.
  struct FunctionOption {
    std::string name;
    std::string same_as = {};  ///< `version` or `timestamp`, or empty if the value goes to `TableName::options`.
    bool is_integer = false;
  };

  /// An option of ATTACH and of CREATE SECRET, beside those that every REST catalog has.
  struct CatalogOption {
    std::string name;
    bool is_secret = false;
    bool is_destination = false;  ///< It is a URL that secrets go to, so a secret's scope must allow an ATTACH's.
  };

  struct Names {
    std::string name;      ///< In lower case, as a catalog's type is shown.
    std::string title;     ///< As it stands in a sentence.
    std::string function;  ///< DuckDB's table function.
    /// The types for ATTACH and CREATE SECRET. One that another extension has is left to it.
    std::vector<std::string> catalog_types;
    std::vector<FunctionOption> function_options = {};
    std::vector<CatalogOption> catalog_options = {};
  };

  virtual ~TableFormat() = default;

  virtual const Names& names() const = 0;
  /// Splits what a user wrote into its parts. A suffix that means nothing to the format is part of the table's name.
  virtual TableName ParseName(std::string name) const = 0;
  /// Whether there is a table of this format in the folder. Spark asks each format, to find out which a path has.
  virtual bool IsTable(ObjectStore& store, const std::string& folder) const = 0;
  /// Opens the table whose folder `name` has. Throws if there is no such table, branch or snapshot.
  virtual std::shared_ptr<const TableSnapshot> Open(ObjectStore& store, const TableName& name,
                                                    const TimeTravel& travel) const = 0;
  virtual std::shared_ptr<const TableSnapshot> Restore(std::string_view saved) const = 0;

  // A format needs these two only if it has `catalog_types`.
  /// Opens a catalog whose tables lie below a folder.
  virtual std::shared_ptr<Catalog> OpenWarehouse(ObjectStore& store, const std::string& folder) const;
  /// Connects to a REST catalog.
  virtual std::shared_ptr<Catalog> Connect(ObjectStore& store, CatalogLogin login) const;
};

/// Tables by name, in databases. It answers as of now, keeps no `store`, and any thread may call it.
class Catalog {
 public:
  virtual ~Catalog() = default;

  // Both give sorted names.
  virtual std::vector<std::string> Databases(ObjectStore& store) = 0;
  virtual std::vector<std::string> Tables(ObjectStore& store, const std::string& database) = 0;
  /// Whether a database has just this name, where that is quicker to ask than `Databases`. False may mean either.
  virtual bool SurelyHas(ObjectStore& /*store*/, const std::string& /*database*/) { return false; }
  /// Returns null if there is no such table. It ignores the name's system table.
  virtual std::shared_ptr<const TableSnapshot> Open(ObjectStore& store, const std::string& database,
                                                    const TableName& name, const TimeTravel& travel) = 0;
};

/// Returns every format that Winnow reads.
std::span<const TableFormat* const> TableFormats();

/// Returns the format of the table in a folder, or null.
const TableFormat* FindFormat(ObjectStore& store, const std::string& folder);

}  // namespace winnow
