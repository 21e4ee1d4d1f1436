#pragma once

#include <string>
#include <type_traits>

#include "duckdb/bind/scan_bind_data.hpp"

namespace winnow::host {

/// One try of one plan rule. Through it the rule records what it did, and `EXPLAIN` and `explain` show that record.
class RuleRun {
 public:
  RuleRun(db::ClientContext& context, const Settings& settings, Rule rule)
      : context_(context), settings_(settings), rule_(rule) {}

  db::ClientContext& context() const { return context_; }
  const Settings& settings() const { return settings_; }

  /// Records that the rule has changed this scan, or the plan above it.
  void NoteApplied(ScanBindData& scan) const;
  /// Records, for each of Winnow's scans within `op`, why the rule gave up on a plan that had the shape which it looks
  /// for. `reason` is a clause that can follow "because". The record is kept only under `winnow_trace`.
  void NoteStop(db::LogicalOperator& op, const std::string& subject, const std::string& reason) const;
  void NoteStop(db::LogicalOperator& op, const db::Expression& subject, const std::string& reason) const;

 private:
  db::ClientContext& context_;
  const Settings& settings_;
  Rule rule_;
};

/// Runs plan rules, so that each has a name, a switch and a record.
class RuleRunner {
 public:
  explicit RuleRunner(db::ClientContext& context) : context_(context), settings_(Settings::Of(context)) {}

  db::ClientContext& context() const { return context_; }
  const Settings& settings() const { return settings_; }

  /// Calls `body(run, arguments...)` if the rule is switched on. If it is off, the result is the default of its type.
  template <class Body, class... Arguments>
  auto Run(Rule rule, const Body& body, Arguments&&... arguments) const {
    using Result = std::invoke_result_t<const Body&, const RuleRun&, Arguments...>;
    const bool is_on = settings_.is_enabled && settings_.rules.Has(rule);
    return is_on ? body(RuleRun(context_, settings_, rule), std::forward<Arguments>(arguments)...) : Result();
  }

 private:
  db::ClientContext& context_;
  Settings settings_;
};

}  // namespace winnow::host
