#include "scan/delete_loader.h"

#include <algorithm>
#include <deque>

#include "base/cancellation.h"
#include "base/error.h"
#include "scan/position_deletes.h"

namespace serac {

/// Either a position delete file, or the keys of some equality deletes.
struct DeleteLoader::Loaded {
  explicit Loaded(MemoryBudget& budget) : memory(budget) {}

  std::mutex mutex;
  bool is_ready = false;
  Reservation memory;
  PositionsByFile positions;
  KeyTable keys;
};

DeleteLoader::DeleteLoader(const ScanSource& source, const NameMapping* name_mapping)
    : source_(source), name_mapping_(name_mapping) {}

std::shared_ptr<DeleteLoader::Loaded> DeleteLoader::share(
    const std::string& key, const std::function<void(Loaded&)>& load) {
  MemoryBudget& budget = source_.table.context.runtime->memory;
  std::shared_ptr<Loaded> loaded;
  {
    const std::lock_guard lock(mutex_);
    if (!loaded_.contains(key)) {
      if (budget.exceeded()) {
        std::erase_if(loaded_, [](const auto& entry) { return entry.second.use_count() == 1; });
      }
      loaded_.emplace(key, std::make_shared<Loaded>(budget));
    }
    loaded = loaded_.at(key);
  }
  const std::lock_guard lock(loaded->mutex);
  if (!loaded->is_ready) load(*loaded);
  loaded->is_ready = true;
  return loaded;
}

FieldPath DeleteLoader::key_path(const DataFile& file, int32_t field_id) const {
  FieldPath path = path_to_field(source_.version.schema->fields, field_id);
  if (path.empty()) path = source_.table.metadata->path_to_any_field(field_id);
  const auto is_struct = [](const Field* field) { return field->type.id == TypeId::Struct; };
  if (path.empty() || !std::all_of(path.begin(), path.end() - 1, is_struct) ||
      is_nested(path.back()->type.id) || is_opaque(path.back()->type.id)) {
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
          for (const int32_t id : ids) keyed.key.push_back(key_path(file, id));
        }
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

void DeleteLoader::read_keys(const DeleteFile& file, std::span<const FieldPath> key,
                             KeyTable& table) const {
  // A key column that the delete file lacks must not pass for NULL or a default.
  std::deque<Field> required;
  FileRequest request{.schema = source_.version.schema->fields, .name_mapping = name_mapping_};
  for (const FieldPath& path : key) {
    FieldPath& strict = request.columns.emplace_back();
    for (const Field* field : path) {
      strict.push_back(&required.emplace_back(Field{.name = field->name,
                                                    .type = field->type,
                                                    .required = field->type.id != TypeId::Unknown,
                                                    .id = field->id}));
    }
  }
  decoding("delete file", file.file.path, [&] {
    for_each_window(source_.table.context, file.file, std::move(request),
                    [&](std::span<const ArrayDataPtr> columns) {
                      throw_if_stopped(source_.stop);
                      table.add(columns, file.sequence_number);
                    });
  });
  ++source_.counters->delete_files;
}

std::shared_ptr<const KeyTable> DeleteLoader::load_keys(const KeyedDeletes& deletes) {
  // No location starts with a zero byte.
  std::string key(1, '\0');
  append_little_endian(key, reinterpret_cast<uintptr_t>(&deletes));
  const auto loaded = share(key, [&](Loaded& into) {
    for (const DeleteFilePtr& file : deletes.files) {
      read_keys(*file, deletes.key, into.keys);
      into.memory.resize(into.keys.memory_bytes());
    }
    into.keys.seal();
  });
  return {loaded, &loaded->keys};
}

DeleteLoader::PositionsByFile DeleteLoader::read_positions(const DataFile& file) const {
  PositionsByFile by_file;
  if (file.is_deletion_vector()) {
    PositionSet positions = read_deletion_vector(*source_.table.context.io, file);
    by_file.emplace(*file.referenced_data_file, std::move(positions));
  } else {
    const auto add = [&](std::string_view data_file, std::span<const int64_t> positions) {
      by_file[std::string(data_file)].add(positions);
    };
    read_position_deletes(source_.table.context, file, add, source_.stop);
  }
  ++source_.counters->delete_files;
  return by_file;
}

PositionSet DeleteLoader::load_positions(const ScanTask& task) {
  PositionSet deleted;
  const auto add_own = [&](const PositionsByFile& by_file) {
    if (const auto own = by_file.find(task.file.path); own != by_file.end())
      deleted.add(own->second);
  };
  for (const DeleteFilePtr& deletes : task.position_deletes) {
    const DataFile& file = deletes->file;
    if (file.referenced_data_file) {
      add_own(read_positions(file));
      continue;
    }
    const auto loaded = share(file.path, [&](Loaded& into) {
      into.positions = read_positions(file);
      size_t bytes = 0;
      for (const auto& [path, set] : into.positions) bytes += path.size() + set.memory_bytes();
      into.memory.resize(bytes);
    });
    add_own(loaded->positions);
  }
  return deleted;
}

}  // namespace serac
