#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "base/error.h"
#include "spec/value.h"

// Values as bytes, for another process of the same version and byte order. A struct takes part
// through a members_of() in its namespace, which ties its members together.

namespace serac {

template <typename T, typename Struct>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Struct>;

template <typename T>
concept PackedAsIs = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::same_as<T, Int128>;

class Packer {
 public:
  template <typename... Values>
  void pack(const Values&... values) {
    (put(values), ...);
  }

  std::string take() { return std::move(bytes_); }

 private:
  template <typename T>
  void put(const T& value) {
    if constexpr (PackedAsIs<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (std::ranges::sized_range<T>) {
      put<uint64_t>(std::ranges::size(value));
      for (const auto& element : value) put(element);
    } else {
      std::apply([this](const auto&... members) { (this->put(members), ...); }, members_of(value));
    }
  }
  void put(std::monostate /*nothing*/) {}
  void put(const std::string& text) {
    put<uint64_t>(text.size());
    bytes_ += text;
  }
  template <typename First, typename Second>
  void put(const std::pair<First, Second>& pair) {
    pack(pair.first, pair.second);
  }
  template <typename T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <typename... Kinds>
  void put(const std::variant<Kinds...>& value) {
    put<uint8_t>(value.index());
    std::visit([this](const auto& held) { this->put(held); }, value);
  }
  /// Never null. What is shared is packed once, and stays shared.
  template <typename T>
  void put(const std::shared_ptr<const T>& shared) {
    const auto [entry, is_new] = shared_.try_emplace(shared.get(), shared_.size());
    put<uint64_t>(entry->second);
    if (is_new) put(*shared);
  }

  std::string bytes_;
  std::map<const void*, uint64_t> shared_;
};

/// For bytes that a checksum has shown to be a Packer's.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
  T unpack() {
    T value{};
    get(value);
    return value;
  }

 private:
  std::string_view take(uint64_t count) {
    if (count > rest_.size()) fail(ErrorKind::Corrupt, "a task ends early");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <typename T>
  void get(T& value) {
    if constexpr (PackedAsIs<T>) {
      take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    } else {
      std::apply([this](auto&... members) { (this->get(members), ...); }, members_of(value));
    }
  }
  void get(std::monostate& /*nothing*/) {}
  void get(std::string& text) { text = take(unpack<uint64_t>()); }
  template <typename T>
  void get(std::vector<T>& values) {
    for (auto left = unpack<uint64_t>(); left > 0; --left) get(values.emplace_back());
  }
  template <typename Key, typename Mapped, typename Less>
  void get(std::map<Key, Mapped, Less>& values) {
    for (auto left = unpack<uint64_t>(); left > 0; --left) get(values[unpack<Key>()]);
  }
  template <typename T>
  void get(std::optional<T>& value) {
    if (unpack<bool>()) value = unpack<T>();
  }
  template <typename... Kinds>
  void get(std::variant<Kinds...>& value) {
    const auto held = unpack<uint8_t>();
    uint8_t place = 0;
    ((place++ == held ? get(value.template emplace<Kinds>()) : void()), ...);
  }
  template <typename T>
  void get(std::shared_ptr<const T>& shared) {
    const auto place = unpack<uint64_t>();
    if (place == shared_.size()) {
      const auto made = std::make_shared<T>();
      shared_.push_back(made);
      get(*made);
    }
    shared = std::static_pointer_cast<const T>(shared_.at(place));
  }

  std::string_view rest_;
  std::vector<std::shared_ptr<const void>> shared_;
};

}  // namespace serac
