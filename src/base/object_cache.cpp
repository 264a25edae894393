#include "base/object_cache.h"

#include <list>
#include <map>
#include <mutex>
#include <string>

namespace serac {

struct ObjectCache::Entries {
  struct Entry {
    std::type_index type;
    std::string key;
    std::shared_ptr<const void> object;
    size_t bytes;
  };
  using List = std::list<Entry>;

  size_t capacity = 0;
  size_t bytes = 0;
  std::mutex mutex{};
  List newest_first{};
  std::map<std::pair<std::string_view, std::type_index>, List::iterator> index{};

  void evict(List::iterator entry, List& evicted) {
    bytes -= entry->bytes;
    index.erase({entry->key, entry->type});
    evicted.splice(evicted.end(), newest_first, entry);
  }
};

ObjectCache::ObjectCache(size_t capacity_bytes)
    : entries_(std::make_unique<Entries>(capacity_bytes)) {}

ObjectCache::~ObjectCache() = default;

std::shared_ptr<const void> ObjectCache::find(std::type_index type, std::string_view key) {
  Entries& cache = *entries_;
  const std::lock_guard lock(cache.mutex);
  const auto found = cache.index.find({key, type});
  if (found == cache.index.end()) return nullptr;
  cache.newest_first.splice(cache.newest_first.begin(), cache.newest_first, found->second);
  return found->second->object;
}

void ObjectCache::put(std::type_index type, std::string_view key,
                      std::shared_ptr<const void> object, size_t bytes) {
  Entries& cache = *entries_;
  Entries::List evicted;  // destroyed after the lock is released
  const std::lock_guard lock(cache.mutex);
  if (const auto old = cache.index.find({key, type}); old != cache.index.end()) {
    cache.evict(old->second, evicted);
  }
  bytes += key.size() + sizeof(Entries::Entry);
  if (bytes > cache.capacity) return;
  while (cache.bytes + bytes > cache.capacity) {
    cache.evict(std::prev(cache.newest_first.end()), evicted);
  }
  cache.newest_first.push_front({type, std::string(key), std::move(object), bytes});
  cache.index.emplace(
      std::pair<std::string_view, std::type_index>(cache.newest_first.front().key, type),
      cache.newest_first.begin());
  cache.bytes += bytes;
}

}  // namespace serac
