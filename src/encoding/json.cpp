#include "encoding/json.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <new>
#include <yyjson.hpp>

#include "types/error.hpp"

namespace winnow {

using namespace duckdb_yyjson;  // yyjson's macros call its functions without the namespace.

Json Json::Parse(std::string_view text) {
  Json json;
  json.document_.reset(yyjson_read(text.data(), text.size(), 0), yyjson_doc_free);
  Require(json.document_ != nullptr, "it is not valid JSON");
  json.value_ = yyjson_doc_get_root(json.document_.get());
  return json;
}

Json Json::Child(yyjson_val* value, std::string_view name) const {
  Json child;
  child.document_ = document_;
  child.value_ = value;
  child.name_ = name;
  return child;
}

void Json::Expect(bool holds, const char* kind) const {
  if (!holds) {
    throw FormatError("its \"" + name_ + "\" is " + (is_null() ? "missing" : std::string("not ") + kind));
  }
}

Json Json::operator[](std::string_view key) const {
  return Child(yyjson_obj_getn(value_, key.data(), key.size()), key);
}

bool Json::is_null() const { return value_ == nullptr || yyjson_is_null(value_); }
bool Json::is_text() const { return yyjson_is_str(value_); }
bool Json::is_array() const { return yyjson_is_arr(value_); }
bool Json::is_object() const { return yyjson_is_obj(value_); }
bool Json::is_true() const { return yyjson_is_true(value_); }

std::string Json::Text() const {
  Expect(is_text(), "text");
  return {yyjson_get_str(value_), yyjson_get_len(value_)};
}

int64_t Json::Integer() const {
  constexpr uint64_t kMax = std::numeric_limits<int64_t>::max();
  Expect(yyjson_is_sint(value_) || (yyjson_is_uint(value_) && yyjson_get_uint(value_) <= kMax), "an integer");
  return yyjson_get_sint(value_);
}

double Json::Number() const {
  Expect(yyjson_is_num(value_), "a number");
  return yyjson_get_num(value_);
}

std::vector<Json> Json::Items() const {
  Expect(is_null() || is_array(), "an array");
  std::vector<Json> items;
  yyjson_arr_iter next = yyjson_arr_iter_with(value_);
  while (yyjson_val* item = yyjson_arr_iter_next(&next)) {
    items.push_back(Child(item, name_));
  }
  return items;
}

std::vector<std::string> Json::Texts() const {
  std::vector<std::string> texts;
  for (const Json& item : Items()) {
    texts.push_back(item.Text());
  }
  return texts;
}

std::vector<std::pair<std::string, Json>> Json::Members() const {
  Expect(is_null() || yyjson_is_obj(value_), "an object");
  std::vector<std::pair<std::string, Json>> members;
  yyjson_obj_iter next = yyjson_obj_iter_with(value_);
  while (yyjson_val* key = yyjson_obj_iter_next(&next)) {
    const std::string name = Child(key, name_).Text();
    members.emplace_back(name, Child(yyjson_obj_iter_get_val(key), name));
  }
  return members;
}

std::string Json::Dump() const {
  const std::unique_ptr<char, decltype(&std::free)> text(yyjson_val_write(value_, 0, nullptr), &std::free);
  if (!text) {
    throw std::bad_alloc();
  }
  return text.get();
}

namespace {

void VisitAt(yyjson_val* value, std::span<const std::string> path, const JsonScanner::Visit& visit) {
  if (!path.empty()) {
    yyjson_obj_iter next = yyjson_obj_iter_with(value);
    while (yyjson_val* key = yyjson_obj_iter_next(&next)) {
      if (yyjson_equals_strn(key, path[0].data(), path[0].size())) {
        VisitAt(yyjson_obj_iter_get_val(key), path.subspan(1), visit);
      }
    }
  } else if (const bool is_number = yyjson_is_raw(value); is_number || yyjson_is_str(value)) {
    visit({is_number ? yyjson_get_raw(value) : yyjson_get_str(value), yyjson_get_len(value)}, is_number);
  } else if (yyjson_is_bool(value)) {
    visit(yyjson_is_true(value) ? "true" : "false", false);
  } else if (yyjson_is_null(value)) {
    visit("null", false);
  }
}

}  // namespace

void JsonScanner::ForEachAt(std::span<const std::string> path, const Visit& visit) const {
  VisitAt(root_, path, visit);
}

bool JsonScanner::Parse(std::string_view text) {
  constexpr yyjson_read_flag kFlags = YYJSON_READ_NUMBER_AS_RAW | YYJSON_READ_INSITU;
  input_.assign(text).append(YYJSON_PADDING_SIZE, '\0');
  memory_.resize(std::max(memory_.size(), yyjson_read_max_memory_usage(text.size(), kFlags)));
  yyjson_alc allocator;
  yyjson_alc_pool_init(&allocator, memory_.data(), memory_.size());
  root_ = yyjson_doc_get_root(yyjson_read_opts(input_.data(), text.size(), kFlags, &allocator, nullptr));
  return root_ != nullptr;
}

std::optional<std::string_view> JsonScanner::Find(std::string_view member, std::span<const std::string> path) const {
  yyjson_val* value = yyjson_obj_getn(root_, member.data(), member.size());
  for (const std::string& key : path) {
    value = yyjson_obj_getn(value, key.data(), key.size());
  }
  if (yyjson_is_bool(value)) {
    return yyjson_is_true(value) ? "true" : "false";
  }
  const char* text = yyjson_is_raw(value) ? yyjson_get_raw(value) : yyjson_get_str(value);
  return text == nullptr ? std::nullopt : std::optional(std::string_view(text, yyjson_get_len(value)));
}

}  // namespace winnow
