#pragma once

#include <functional>
#include <string>
#include <utility>

#include "duckdb/expressions/expressions.hpp"

namespace winnow::host {

/// The logical form of each operator that Winnow adds to a plan. All of them give their child's columns unchanged.
class PassThrough final : public db::LogicalExtensionOperator {
 public:
  using MakePhysical = std::function<db::PhysicalOperator&(db::PhysicalPlanGenerator& planner,
                                                           db::PhysicalOperator& child, db::vector<ExpressionPtr>)>;

  /// Puts one above `plan`. `make` gets the expressions, which are on the child's columns, once they are resolved.
  static void Insert(db::unique_ptr<db::LogicalOperator>& plan, std::string name, db::vector<ExpressionPtr> expressions,
                     MakePhysical make) {
    auto op = db::make_uniq<PassThrough>(std::move(name), std::move(expressions), std::move(make));
    if (plan->has_estimated_cardinality) {
      op->SetEstimatedCardinality(plan->estimated_cardinality);
    }
    op->children.push_back(std::move(plan));
    plan = std::move(op);
  }

  PassThrough(std::string name, db::vector<ExpressionPtr> on_child, MakePhysical make)
      : LogicalExtensionOperator(std::move(on_child)), name_(std::move(name)), make_(std::move(make)) {}

  std::string GetName() const override { return name_; }
  bool SupportSerialization() const override { return false; }
  db::vector<db::ColumnBinding> GetColumnBindings() override { return children[0]->GetColumnBindings(); }

  db::PhysicalOperator& CreatePlan(db::ClientContext& /*context*/, db::PhysicalPlanGenerator& planner) override {
    return make_(planner, planner.CreatePlan(*children[0]), std::move(expressions));
  }

 protected:
  void ResolveTypes() override { types = children[0]->types; }

 private:
  std::string name_;
  MakePhysical make_;
};

/// The base class of the physical operators that a `PassThrough` becomes.
class PhysicalPassThrough : public db::PhysicalOperator {
 protected:
  PhysicalPassThrough(db::PhysicalPlan& plan, db::PhysicalOperator& child)
      : PhysicalOperator(plan, db::PhysicalOperatorType::EXTENSION, child.types, child.estimated_cardinality) {
    children.push_back(child);
  }
};

}  // namespace winnow::host
