#include "base/json.h"

#include <simdjson.h>

#include <bit>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace serac {
namespace {

using Element = simdjson::dom::element;

Element element_of(const std::array<uintptr_t, 2>& handle) {
  return std::bit_cast<Element>(handle);
}

template <typename T>
T read_as(Element element, std::string_view name, std::string_view expected) {
  T value{};
  if (element.get(value) != simdjson::SUCCESS) {
    fail(ErrorKind::Invalid, "'{}' must be {}, not {}", name, expected,
         first_code_points(simdjson::minify(element), 60));
  }
  return value;
}

}  // namespace

bool Json::is_null() const { return element_of(handle_).is_null(); }
bool Json::is_bool() const { return element_of(handle_).is_bool(); }
bool Json::is_string() const { return element_of(handle_).is_string(); }
bool Json::is_array() const { return element_of(handle_).is_array(); }
bool Json::is_object() const { return element_of(handle_).is_object(); }

bool Json::as_bool() const { return read_as<bool>(element_of(handle_), name_, "true or false"); }

int64_t Json::as_long() const {
  return read_as<int64_t>(element_of(handle_), name_, "a whole number");
}

int32_t Json::as_int() const {
  const int64_t value = as_long();
  if (!std::in_range<int32_t>(value)) fail(ErrorKind::Invalid, "'{}' is too large", name_);
  return static_cast<int32_t>(value);
}

double Json::as_double() const { return read_as<double>(element_of(handle_), name_, "a number"); }

std::string_view Json::as_string() const {
  return read_as<std::string_view>(element_of(handle_), name_, "a string");
}

Properties Json::as_properties() const {
  Properties properties;
  for (const auto& [key, value] : members()) {
    properties.emplace_hint(properties.end(), key, value.as_string());
  }
  return properties;
}

std::vector<std::string> Json::as_strings() const {
  std::vector<std::string> strings;
  for (const Json& item : items()) strings.emplace_back(item.as_string());
  return strings;
}

std::vector<Json> Json::items() const {
  std::vector<Json> result;
  for (const Element item : read_as<simdjson::dom::array>(element_of(handle_), name_, "a list")) {
    result.push_back(Json(std::bit_cast<Handle>(item), name_));
  }
  return result;
}

std::vector<std::pair<std::string_view, Json>> Json::members() const {
  std::vector<std::pair<std::string_view, Json>> result;
  for (const auto [key, value] :
       read_as<simdjson::dom::object>(element_of(handle_), name_, "an object")) {
    result.emplace_back(key, Json(std::bit_cast<Handle>(value), key));
  }
  return result;
}

std::optional<Json> Json::find(std::string_view key) const {
  const auto object = read_as<simdjson::dom::object>(element_of(handle_), name_, "an object");
  for (auto member = object.begin(); member != object.end(); ++member) {
    if (!member.key_equals(key)) continue;
    if (member.value().is_null()) break;
    return Json(std::bit_cast<Handle>(member.value()), member.key());
  }
  return std::nullopt;
}

Json Json::operator[](std::string_view key) const {
  const auto member = find(key);
  if (!member) fail(ErrorKind::Invalid, "'{}' is missing", key);
  return *member;
}

std::string Json::string_at(std::string_view key) const {
  return std::string(find(key).transform(&Json::as_string).value_or(""));
}

Properties Json::properties_at(std::string_view key) const {
  return find(key).transform(&Json::as_properties).value_or(Properties());
}

std::vector<Json> Json::items_at(std::string_view key) const {
  return find(key).transform(&Json::items).value_or(std::vector<Json>());
}

std::string Json::text() const { return simdjson::minify(element_of(handle_)); }

struct JsonDocument::Parsed {
  simdjson::dom::parser parser;
  Element root;
};

JsonDocument::JsonDocument(std::string_view text) : parsed_(std::make_unique<Parsed>()) {
  auto error = parsed_->parser.allocate(text.size(), kMaxDepth);
  if (error == simdjson::SUCCESS) {
    error = parsed_->parser.parse(text.empty() ? "" : &text[0], text.size()).get(parsed_->root);
  }
  if (error == simdjson::DEPTH_ERROR) {
    fail(ErrorKind::Invalid, "JSON is nested more than {} deep", kMaxDepth);
  }
  if (error != simdjson::SUCCESS) {
    fail(ErrorKind::Invalid, "truncated or malformed JSON ({})", simdjson::error_message(error));
  }
}

JsonDocument::~JsonDocument() = default;

Json JsonDocument::root() const {
  return {std::bit_cast<Json::Handle>(parsed_->root), "the value"};
}

}  // namespace serac
