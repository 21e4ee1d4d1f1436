#include "duckdb/settings.hpp"

#include <stdexcept>

namespace winnow::host {
namespace {

constexpr const char* kEnabled = "winnow_enabled";
constexpr const char* kVerify = "winnow_verify";
constexpr const char* kDisabledRules = "winnow_disabled_rules";

RuleSet ParseRules(const db::Value& disabled) {
  try {
    return RuleSet::Without(disabled.IsNull() ? "" : disabled.ToString());
  } catch (const std::invalid_argument& error) {
    throw db::InvalidInputException("%s; FROM winnow_rules() lists them", std::string(error.what()));
  }
}

}  // namespace

void Settings::Register(db::DBConfig& config) {
  config.AddExtensionOption(kEnabled, "Whether Winnow reads Parquet files in place of DuckDB's reader",
                            db::LogicalType::BOOLEAN, db::Value::BOOLEAN(true));
  config.AddExtensionOption(kVerify, "Also decode the rows that Winnow skips, and fail if one could have mattered",
                            db::LogicalType::BOOLEAN, db::Value::BOOLEAN(false));
  config.AddExtensionOption(
      kDisabledRules, "The names of the rules of winnow_rules() to switch off, with commas between",
      db::LogicalType::VARCHAR, db::Value(""),
      [](db::ClientContext& /*context*/, db::SetScope /*scope*/, db::Value& value) { ParseRules(value); });
}

Settings Settings::Of(db::ClientContext& context) {
  db::Value disabled;
  context.TryGetCurrentSetting(kDisabledRules, disabled);
  return {.is_enabled = BooleanSetting(context, kEnabled, true),
          .verifies = BooleanSetting(context, kVerify, false),
          .rules = ParseRules(disabled)};
}

bool BooleanSetting(db::ClientContext& context, const char* name, bool otherwise) {
  db::Value value;
  return context.TryGetCurrentSetting(name, value) && !value.IsNull() ? value.GetValue<bool>() : otherwise;
}

}  // namespace winnow::host
