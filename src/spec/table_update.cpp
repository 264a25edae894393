#include "spec/table_update.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/properties.h"
#include "spec/metadata_json.h"

namespace serac {
namespace {

/// The id of the item that `is_same` accepts, or else the next free one and false.
template <typename Items, typename IdOf, typename IsSame>
std::pair<int32_t, bool> find_or_next_id(const Items& items, IdOf id_of, int32_t first_id,
                                         IsSame is_same) {
  int32_t next = first_id;
  for (const auto& item : items) {
    const int32_t id = std::invoke(id_of, item);
    if (is_same(item)) return {id, true};
    next = std::max(next, id + 1);
  }
  return {next, false};
}

void check_source(const Schema& schema, int32_t source_id, const Transform& transform) {
  if (transform.kind == Transform::Kind::Void || transform.kind == Transform::Kind::Unknown) return;
  const std::vector<const Field*> path = path_to_field(schema.fields, source_id);
  const auto repeats = [](const Field* field) {
    return field->type.id == TypeId::List || field->type.id == TypeId::Map;
  };
  if (path.empty() || !transform.applies_to(path.back()->type) ||
      std::ranges::any_of(path, repeats)) {
    fail(ErrorKind::Invalid, "the schema has no column {} that the transform {} applies to",
         source_id, transform.to_string());
  }
}

/// Applies updates in turn to a copy of the metadata.
class Applier {
 public:
  Applier(const TableMetadata* base, int64_t now_ms)
      : is_new_(base == nullptr), metadata_(is_new_ ? TableMetadata{} : *base) {
    // Java refuses logs that run backwards, as they would after a writer with a fast clock.
    metadata_.last_updated_ms = std::max(now_ms, metadata_.last_updated_ms);
  }

  void operator()(const update::AssignUuid& update) { metadata_.uuid = update.uuid; }
  void operator()(const update::SetLocation& update) { metadata_.location = update.location; }

  void operator()(const update::UpgradeFormatVersion& update) {
    if (update.version < 1 || update.version > kLatestFormatVersion) {
      fail(ErrorKind::Unsupported, "format version {} is not supported; Serac writes 1 to {}",
           update.version, kLatestFormatVersion);
    }
    if (!is_new_ && update.version < metadata_.format_version) {
      fail(ErrorKind::Invalid, "a table cannot go back from format version {} to {}",
           metadata_.format_version, update.version);
    }
    metadata_.format_version = update.version;
  }

  void operator()(const update::AddSchema& update) {
    validate_schema(update.schema, metadata_.format_version);
    Schema schema = update.schema;
    const auto [id, exists] = find_or_next_id(metadata_.schemas, &Schema::id, 0, [&](auto& other) {
      return other->fields == schema.fields &&
             other->identifier_field_ids == schema.identifier_field_ids;
    });
    last_schema_ = schema.id = id;
    metadata_.last_column_id = std::max(metadata_.last_column_id, highest_field_id(schema));
    if (!exists) metadata_.schemas.push_back(std::make_shared<const Schema>(std::move(schema)));
  }

  void operator()(const update::AddSpec& update) {
    const auto& fields = update.spec.fields;
    const auto [id, exists] = find_or_next_id(metadata_.specs, &PartitionSpec::id, 0,
                                              [&](auto& other) { return other.fields == fields; });
    last_spec_ = id;
    for (const PartitionField& field : fields) {
      metadata_.last_partition_id = std::max(metadata_.last_partition_id, field.field_id);
    }
    if (!exists) metadata_.specs.push_back({id, fields});
  }

  void operator()(const update::AddSortOrder& update) {
    const auto& fields = update.order.fields;
    const auto [id, exists] = find_or_next_id(metadata_.sort_orders, &SortOrder::id, 1,
                                              [&](auto& other) { return other.fields == fields; });
    last_order_ = exists || !fields.empty() ? id : 0;
    if (!exists) metadata_.sort_orders.push_back({last_order_, fields});
  }

  void operator()(const update::SetCurrentSchema& update) {
    metadata_.current_schema_id = or_last(update.id, last_schema_);
    layout_changed_ = true;
  }

  void operator()(const update::SetDefaultSpec& update) {
    metadata_.default_spec_id = or_last(update.id, last_spec_);
    layout_changed_ = true;
  }

  void operator()(const update::SetDefaultSortOrder& update) {
    metadata_.default_sort_order_id = or_last(update.id, last_order_);
    layout_changed_ = true;
  }

  void operator()(const update::AddSnapshot& update) {
    Snapshot snapshot = update.snapshot;
    if (metadata_.find_snapshot(snapshot.id)) {
      fail(ErrorKind::Conflict, "the table already has snapshot {}", snapshot.id);
    }
    if (metadata_.format_version > 1) {
      // One without a parent shares no file with the others. Java replaces tables with those.
      if (snapshot.sequence_number <= metadata_.last_sequence_number && snapshot.parent_id) {
        fail(ErrorKind::Conflict, "sequence number {} is taken", snapshot.sequence_number);
      }
      metadata_.last_sequence_number =
          std::max(metadata_.last_sequence_number, snapshot.sequence_number);
    }
    if (metadata_.format_version > 2) {
      if (snapshot.first_row_id.value_or(-1) < metadata_.next_row_id || !snapshot.added_rows) {
        fail(ErrorKind::Conflict, "the row ids of snapshot {} are taken", snapshot.id);
      }
      metadata_.next_row_id = *snapshot.first_row_id + *snapshot.added_rows;
    }
    if (snapshot.json.empty()) snapshot.json = snapshot_to_json(snapshot, metadata_.format_version);
    metadata_.last_updated_ms = std::max(metadata_.last_updated_ms, snapshot.timestamp_ms);
    metadata_.snapshots.push_back(std::make_shared<const Snapshot>(std::move(snapshot)));
  }

  void operator()(const update::RemoveSnapshots& update) {
    const std::set<int64_t> ids(update.ids.begin(), update.ids.end());
    const auto is_of_removed = [&](const auto& item) { return ids.contains(item.snapshot_id); };
    metadata_.snapshots.erase_if([&](const auto& one) { return ids.contains(one->id); });
    std::erase_if(metadata_.refs, [&](const auto& ref) { return is_of_removed(ref.second); });
    std::erase_if(metadata_.statistics, is_of_removed);
    std::erase_if(metadata_.partition_statistics, is_of_removed);
    // With a gap in the log, time travel would find the wrong snapshot, so all before it goes too.
    auto& log = metadata_.snapshot_log;
    log.drop_first(log.rend() - std::find_if(log.rbegin(), log.rend(), is_of_removed));
  }

  void operator()(const update::RemoveSchemas& update) {
    if (std::ranges::contains(update.ids, metadata_.current_schema_id)) {
      fail(ErrorKind::Invalid, "the current schema cannot be removed");
    }
    std::erase_if(metadata_.schemas,
                  [&](const auto& one) { return std::ranges::contains(update.ids, one->id); });
  }

  void operator()(const update::RemoveSpecs& update) {
    if (std::ranges::contains(update.ids, metadata_.default_spec_id)) {
      fail(ErrorKind::Invalid, "the default partition spec cannot be removed");
    }
    std::erase_if(metadata_.specs,
                  [&](const auto& one) { return std::ranges::contains(update.ids, one.id); });
  }

  void operator()(const update::SetStatistics& update) { put(update.file, metadata_.statistics); }

  void operator()(const update::SetPartitionStatistics& update) {
    put(update.file, metadata_.partition_statistics);
  }

  void operator()(const update::RemoveStatistics& update) {
    remove(update.snapshot_id, metadata_.statistics);
  }

  void operator()(const update::RemovePartitionStatistics& update) {
    remove(update.snapshot_id, metadata_.partition_statistics);
  }

  /// As in Java, a key that is there stays as it is.
  void operator()(const update::AddEncryptionKey& update) {
    if (std::ranges::contains(metadata_.encryption_keys, update.key.id, &EncryptedKey::id)) return;
    metadata_.encryption_keys.push_back(std::make_shared<const EncryptedKey>(update.key));
  }

  void operator()(const update::RemoveEncryptionKey& update) {
    std::erase_if(metadata_.encryption_keys, [&](const auto& key) { return key->id == update.id; });
  }

  void operator()(const update::SetRef& update) {
    if (update.name == kMainBranch && update.ref.is_tag)
      fail(ErrorKind::Invalid, "main cannot be a tag");
    if (!metadata_.find_snapshot(update.ref.snapshot_id)) {
      fail(ErrorKind::Invalid, "the table has no snapshot {}", update.ref.snapshot_id);
    }
    metadata_.refs[update.name] = update.ref;
  }

  void operator()(const update::RemoveRef& update) { metadata_.refs.erase(update.name); }

  void operator()(const update::SetProperties& update) {
    for (const auto& [key, value] : update.values) metadata_.properties[key] = value;
  }

  void operator()(const update::RemoveProperties& update) {
    for (const std::string& key : update.keys) metadata_.properties.erase(key);
  }

  TableMetadata finish(const TableMetadata* base, std::string_view base_location) && {
    if (layout_changed_ || is_new_) check_layout();
    log_current_snapshot(base);
    if (!base_location.empty()) {
      auto& log = metadata_.metadata_log;
      log.push_back({base->last_updated_ms, std::string(base_location)});
      const int64_t keep = std::max<int64_t>(
          1, integer_property(metadata_.properties, "write.metadata.previous-versions-max", 100));
      if (std::ssize(log) > keep) log.drop_first(log.size() - keep);
    }
    return std::move(metadata_);
  }

 private:
  static int32_t or_last(int32_t id, int32_t last) { return id == update::kLastAdded ? last : id; }

  static void remove(int64_t snapshot_id, std::vector<StatisticsFile>& files) {
    std::erase_if(files, [&](const auto& file) { return file.snapshot_id == snapshot_id; });
  }

  static void put(const StatisticsFile& file, std::vector<StatisticsFile>& files) {
    remove(file.snapshot_id, files);
    files.push_back(file);
  }

  void check_layout() const {
    const Schema& schema = metadata_.schema();
    for (const PartitionField& field : metadata_.spec().fields) {
      check_source(schema, field.source_id, field.transform);
    }
    for (const SortField& field : metadata_.sort_order().fields) {
      check_source(schema, field.source_id, field.transform);
    }
  }

  /// Only the last state is logged, since no reader ever saw those in between.
  void log_current_snapshot(const TableMetadata* base) {
    const SnapshotPtr current = metadata_.current_snapshot();
    if (!current || (base != nullptr && base->current_snapshot() == current)) return;
    const bool was_added = base == nullptr || !base->find_snapshot(current->id);
    auto& log = metadata_.snapshot_log;
    const int64_t time_ms = was_added ? current->timestamp_ms : metadata_.last_updated_ms;
    log.push_back(
        {std::max(time_ms, log.empty() ? time_ms : log.back().timestamp_ms), current->id});
  }

  bool is_new_;
  TableMetadata metadata_;
  bool layout_changed_ = false;
  int32_t last_schema_ = update::kLastAdded;
  int32_t last_spec_ = update::kLastAdded;
  int32_t last_order_ = update::kLastAdded;
};

}  // namespace

TableMetadata apply_updates(const TableMetadata* base, std::string_view base_location,
                            std::span<const TableUpdate> updates, int64_t now_ms) {
  Applier applier(base, now_ms);
  for (const TableUpdate& update : updates) std::visit(applier, update);
  return std::move(applier).finish(base, base_location);
}

}  // namespace serac
