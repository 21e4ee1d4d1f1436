#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <utility>

#include "duckdb/duckdb_api.hpp"

// All that DuckDB asks of a catalog which can only be read, and has no storage of its own.

namespace winnow::host {

[[noreturn]] inline void RefuseWrite() {
  throw db::PermissionException("The tables of this catalog are read-only in Winnow");
}

// NOLINTBEGIN(readability-named-parameter): each only refuses
class ReadOnlySchema : public db::SchemaCatalogEntry {
 public:
  using Entry = db::optional_ptr<db::CatalogEntry>;
  using SchemaCatalogEntry::SchemaCatalogEntry;

  Entry CreateIndex(db::CatalogTransaction, db::CreateIndexInfo&, db::TableCatalogEntry&) override { RefuseWrite(); }
  Entry CreateFunction(db::CatalogTransaction, db::CreateFunctionInfo&) override { RefuseWrite(); }
  Entry CreateTable(db::CatalogTransaction, db::BoundCreateTableInfo&) override { RefuseWrite(); }
  Entry CreateView(db::CatalogTransaction, db::CreateViewInfo&) override { RefuseWrite(); }
  Entry CreateSequence(db::CatalogTransaction, db::CreateSequenceInfo&) override { RefuseWrite(); }
  Entry CreateType(db::CatalogTransaction, db::CreateTypeInfo&) override { RefuseWrite(); }
  void DropEntry(db::ClientContext&, db::DropInfo&) override { RefuseWrite(); }
  void Alter(db::CatalogTransaction, db::AlterInfo&) override { RefuseWrite(); }
};

class ReadOnlyCatalog : public db::Catalog {
 public:
  using Planner = db::PhysicalPlanGenerator;
  using Physical = db::PhysicalOperator;
  using Catalog::Catalog;

  void Initialize(bool) override {}
  db::DatabaseSize GetDatabaseSize(db::ClientContext&) override { return {}; }
  bool InMemory() override { return false; }

  db::optional_ptr<db::CatalogEntry> CreateSchema(db::CatalogTransaction, db::CreateSchemaInfo&) override {
    RefuseWrite();
  }
  void DropSchema(db::ClientContext&, db::DropInfo&) override { RefuseWrite(); }
  Physical& PlanCreateTableAs(db::ClientContext&, Planner&, db::LogicalCreateTable&, Physical&) override {
    RefuseWrite();
  }
  Physical& PlanInsert(db::ClientContext&, Planner&, db::LogicalInsert&, db::optional_ptr<Physical>) override {
    RefuseWrite();
  }
  Physical& PlanDelete(db::ClientContext&, Planner&, db::LogicalDelete&, Physical&) override { RefuseWrite(); }
  Physical& PlanUpdate(db::ClientContext&, Planner&, db::LogicalUpdate&, Physical&) override { RefuseWrite(); }
};
// NOLINTEND(readability-named-parameter)

/// Owns the catalog entries that were looked up during a transaction. Each stands for one snapshot, so none is reused.
class ReadingTransaction final : public db::Transaction {
 public:
  using Transaction::Transaction;

  db::CatalogEntry& Keep(std::unique_ptr<db::CatalogEntry> entry) {
    const std::scoped_lock lock(mutex_);
    return *entries_.emplace_back(std::move(entry));
  }

 private:
  std::mutex mutex_;
  std::list<std::unique_ptr<db::CatalogEntry>> entries_;
};

class ReadingTransactionManager final : public db::TransactionManager {
 public:
  using TransactionManager::TransactionManager;

  db::Transaction& StartTransaction(db::ClientContext& context) override {
    const std::scoped_lock lock(mutex_);
    return open_.emplace_back(*this, context);
  }

  db::ErrorData CommitTransaction(db::ClientContext& /*context*/, db::Transaction& transaction) override {
    RollbackTransaction(transaction);
    return {};
  }

  void RollbackTransaction(db::Transaction& transaction) override {
    const std::scoped_lock lock(mutex_);
    open_.remove_if([&](const ReadingTransaction& each) { return &each == &transaction; });
  }

  void Checkpoint(db::ClientContext& /*context*/, bool /*force*/) override {}

 private:
  std::mutex mutex_;
  std::list<ReadingTransaction> open_;
};

}  // namespace winnow::host
