#include "scan/delete_loader.h"

#include <algorithm>
#include <deque>
#include <format>

#include "base/cancellation.h"
#include "base/error.h"
#include "scan/position_deletes.h"

namespace serac {

/// Either a position delete file, or the keys of some equality deletes.
struct DeleteLoader::Decoded {
  std::map<std::string, PositionSet, std::less<>> positions;
  KeyTable keys;

  size_t memory_bytes() const {
    size_t bytes = sizeof(Decoded) + keys.memory_bytes();
    for (const auto& [path, set] : positions) bytes += path.size() + set.memory_bytes();
    return bytes;
  }
};

struct DeleteLoader::Loaded {
  explicit Loaded(MemoryBudget& budget) : memory(budget) {}

  std::mutex mutex;
  Reservation memory;
  std::shared_ptr<const Decoded> decoded;
};

DeleteLoader::DeleteLoader(const ScanSource& source, const NameMapping* name_mapping)
    : source_(source), name_mapping_(name_mapping) {}

std::shared_ptr<const DeleteLoader::Decoded> DeleteLoader::cached(const std::string& key,
                                                                  const Decode& decode) const {
  ObjectCache& cache = source_.table.context.runtime->cache;
  if (auto known = cache.find<Decoded>(key)) return known;
  const auto decoded = std::make_shared<Decoded>();
  decode(*decoded);
  cache.put<Decoded>(key, decoded, key.size() + decoded->memory_bytes());
  return decoded;
}

std::shared_ptr<const DeleteLoader::Decoded> DeleteLoader::share(std::string_view id,
                                                                 const std::string& key,
                                                                 int64_t files,
                                                                 const Decode& decode) {
  MemoryBudget& budget = source_.table.context.runtime->memory;
  std::shared_ptr<Loaded> loaded;
  {
    const std::lock_guard lock(mutex_);
    if (!loaded_.contains(id)) {
      if (budget.exceeded()) {
        std::erase_if(loaded_, [](const auto& entry) { return entry.second.use_count() == 1; });
      }
      loaded_.emplace(id, std::make_shared<Loaded>(budget));
    }
    loaded = loaded_.find(id)->second;
  }
  const std::lock_guard lock(loaded->mutex);
  if (!loaded->decoded) {
    loaded->decoded = cached(key, decode);
    loaded->memory.resize(loaded->decoded->memory_bytes());
    source_.counters->delete_files += files;
  }
  return {loaded, loaded->decoded.get()};
}

FieldPath DeleteLoader::key_path(const DataFile& file, int32_t field_id) const {
  FieldPath path = path_to_field(source_.version.schema->fields, field_id);
  if (path.empty()) path = source_.table.metadata->path_to_any_field(field_id);
  const auto is_struct = [](const Field* field) { return field->type.id == TypeId::Struct; };
  if (path.empty() || !std::all_of(path.begin(), path.end() - 1, is_struct) ||
      is_nested(path.back()->type.id) || is_unordered(path.back()->type.id)) {
    fail(ErrorKind::Corrupt,
         "delete file '{}' matches on field {}, which is not a primitive outside lists and maps",
         file.path, field_id);
  }
  return path;
}

std::vector<const KeyedDeletes*> DeleteLoader::equality_deletes(const ScanTask& task) {
  std::vector<const KeyedDeletes*> applying;
  const std::lock_guard lock(mutex_);
  for (const auto& list : task.equality_deletes) {
    if (!lists_.contains(list)) {
      std::map<std::vector<int32_t>, KeyedDeletes> by_key;
      for (const DeleteFilePtr& deletes : *list) {
        const DataFile& file = deletes->file;
        std::vector<int32_t> ids = file.equality_ids;
        if (ids.empty()) fail(ErrorKind::Corrupt, "delete file '{}' has no key columns", file.path);
        std::ranges::sort(ids);
        KeyedDeletes& keyed = by_key[ids];
        if (keyed.files.empty()) {
          for (const int32_t id : ids) {
            const FieldPath& path = keyed.key.emplace_back(key_path(file, id));
            keyed.cache_key += std::format("{} {}\n", id, path.back()->type.to_string());
          }
        }
        keyed.cache_key += std::format("{} {}\n", deletes->sequence_number, file.path);
        keyed.files.push_back(deletes);
      }
      lists_.emplace(list, std::move(by_key));
    }
    for (const auto& [ids, keyed] : lists_.at(list)) {
      if (keyed.files.back()->sequence_number > task.sequence_number) applying.push_back(&keyed);
    }
  }
  return applying;
}

void DeleteLoader::read_keys(const KeyedDeletes& deletes, KeyTable& table) const {
  // A key column that the delete file lacks must not pass for NULL or a default.
  std::deque<Field> required;
  FileRequest request{.schema = source_.version.schema->fields, .name_mapping = name_mapping_};
  request.table = source_.table.metadata.get();
  for (const FieldPath& path : deletes.key) {
    FieldPath& strict = request.columns.emplace_back();
    for (const Field* field : path) {
      strict.push_back(&required.emplace_back(Field{.name = field->name,
                                                    .type = field->type,
                                                    .required = field->type.id != TypeId::Unknown,
                                                    .id = field->id}));
    }
  }
  std::mutex mutex;
  source_.table.file_pool().for_each(deletes.files.size(), [&](size_t i) {
    const DeleteFile& file = *deletes.files[i];
    decoding("delete file", file.file.path, [&] {
      for_each_window(source_.table.context, file.file, request,
                      [&](std::span<const ArrayDataPtr> columns) {
                        throw_if_stopped(source_.stop);
                        const std::lock_guard lock(mutex);
                        table.add(columns, file.sequence_number);
                      });
    });
  });
  table.seal();
}

std::shared_ptr<const KeyTable> DeleteLoader::load_keys(const KeyedDeletes& deletes) {
  // No location starts with a zero byte.
  std::string id(1, '\0');
  append_little_endian(id, reinterpret_cast<uintptr_t>(&deletes));
  const auto decoded = share(id, deletes.cache_key, std::ssize(deletes.files),
                             [&](Decoded& into) { read_keys(deletes, into.keys); });
  return {decoded, &decoded->keys};
}

PositionSet DeleteLoader::load_positions(const ScanTask& task) {
  const Context& context = source_.table.context;
  PositionSet deleted;
  for (const DeleteFilePtr& deletes : task.position_deletes) {
    const DataFile& file = deletes->file;
    if (file.referenced_data_file) ++source_.counters->delete_files;
    if (file.is_deletion_vector()) {
      deleted.add(read_deletion_vector(*context.io, file));
      continue;
    }
    const Decode decode = [&](Decoded& into) {
      const auto add = [&](std::string_view data_file, std::span<const int64_t> positions) {
        into.positions[std::string(data_file)].add(positions);
      };
      read_position_deletes(context, file, add, source_.stop);
    };
    const auto decoded = file.referenced_data_file ? cached(file.path, decode)
                                                   : share(file.path, file.path, 1, decode);
    const auto own = decoded->positions.find(task.file.path);
    if (own != decoded->positions.end()) deleted.add(own->second);
  }
  return deleted;
}

}  // namespace serac
