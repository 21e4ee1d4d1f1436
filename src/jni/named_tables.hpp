#pragma once

#include <memory>
#include <string>

#include "formats/table_format.hpp"
#include "jni/hadoop_store.hpp"

namespace winnow::jni {

/// A warehouse or a REST catalog, as Catalog.scala sees it. Thread-safe.
class NamedTables {
 public:
  /// Reads the catalog's options. Throws `std::invalid_argument` for one that the format lacks.
  NamedTables(MessageReader& in, HadoopStore store);

  /// Lists the databases or the tables of one, or loads a table.
  std::string Answer(MessageReader& in, ObjectStore& store) const;

 private:
  const TableFormat* format_ = nullptr;
  std::shared_ptr<Catalog> catalog_;
};

}  // namespace winnow::jni
