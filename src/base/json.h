#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "serac/properties.h"

namespace serac {

/// A value inside a JsonDocument, valid as long as that is. Accessors throw ErrorKind::Invalid,
/// naming the member, when the value is of another kind.
class Json {
 public:
  bool is_null() const;
  bool is_bool() const;
  bool is_string() const;
  bool is_array() const;
  bool is_object() const;

  bool as_bool() const;
  int32_t as_int() const;
  int64_t as_long() const;
  double as_double() const;
  std::string_view as_string() const;
  Properties as_properties() const;
  std::vector<std::string> as_strings() const;
  std::vector<Json> items() const;
  std::vector<std::pair<std::string_view, Json>> members() const;

  /// Nothing where the member is absent or null.
  std::optional<Json> find(std::string_view key) const;
  std::optional<int64_t> find_long(std::string_view key) const {
    return find(key).transform(&Json::as_long);
  }
  Json operator[](std::string_view key) const;
  /// These three are empty where the member is absent or null.
  std::string string_at(std::string_view key) const;
  Properties properties_at(std::string_view key) const;
  std::vector<Json> items_at(std::string_view key) const;

  /// The value as compact JSON.
  std::string text() const;

 private:
  friend class JsonDocument;
  using Handle = std::array<uintptr_t, 2>;
  Json(Handle handle, std::string_view name) : handle_(handle), name_(name) {}
  Handle handle_;
  std::string_view name_;
};

class JsonDocument {
 public:
  static constexpr size_t kMaxDepth = 512;

  explicit JsonDocument(std::string_view text);
  ~JsonDocument();

  Json root() const;

 private:
  struct Parsed;
  std::unique_ptr<Parsed> parsed_;
};

/// Builds compact JSON. The caller keeps it well nested.
class JsonWriter {
 public:
  JsonWriter& begin_object();
  JsonWriter& end_object();
  JsonWriter& begin_array();
  JsonWriter& end_array();
  JsonWriter& key(std::string_view name);
  JsonWriter& string(std::string_view value);
  JsonWriter& number(int64_t value);
  JsonWriter& boolean(bool value);
  JsonWriter& properties(const Properties& values);
  JsonWriter& strings(std::span<const std::string> values);
  /// Copies text that is already JSON.
  JsonWriter& raw(std::string_view json);

  std::string take() { return std::move(text_); }

 private:
  void separate();
  std::string text_;
};

/// Appends `value` as a JSON string, quotes included.
void append_json_string(std::string& out, std::string_view value);

}  // namespace serac
