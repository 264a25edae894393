#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <typeindex>

namespace serac {

/// What was decoded from files that never change, by type and key. The least recently used goes
/// first. Thread-safe.
class ObjectCache {
 public:
  explicit ObjectCache(size_t capacity_bytes);
  ~ObjectCache();

  template <typename T>
  std::shared_ptr<const T> find(std::string_view key) {
    return std::static_pointer_cast<const T>(find(typeid(T), key));
  }

  /// Replaces what the key held.
  template <typename T>
  void put(std::string_view key, std::shared_ptr<const T> object, size_t bytes) {
    put(typeid(T), key, std::move(object), bytes);
  }

 private:
  std::shared_ptr<const void> find(std::type_index type, std::string_view key);
  void put(std::type_index type, std::string_view key, std::shared_ptr<const void> object,
           size_t bytes);
  struct Entries;
  std::unique_ptr<Entries> entries_;
};

}  // namespace serac
