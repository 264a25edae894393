#include "manifest/manifest_reader.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "avro/container.h"
#include "base/error.h"
#include "base/properties.h"
#include "crypto/gcm_stream.h"
#include "manifest/manifest_schemas.h"
#include "manifest/partition_codec.h"
#include "manifest/schema_check.h"

namespace serac {
namespace {

using namespace field_id;
using avro::Decoder;
using avro::Node;

const Node& field_with_id(const Node& record, int32_t id) {
  return std::ranges::find(record.children, id, &Node::field_id)->without_null();
}

/// Finds a column's place among an entry's metrics.
class MetricsSlots {
 public:
  MetricsSlots(const MetricsSelection& selection, std::vector<ColumnMetrics>& metrics)
      : takes_all_(!selection), metrics_(metrics) {
    if (selection) {
      for (const int32_t id : *selection) add(id);
    }
  }

  bool takes_all() const { return takes_all_; }
  size_t wanted() const { return takes_all_ ? SIZE_MAX : metrics_.size(); }

  /// Null for a column that is not wanted.
  ColumnMetrics* find(int32_t id) {
    if (static_cast<uint32_t>(id) < kDirectIds) [[likely]] {
      if (direct_[id] != 0) return &metrics_[direct_[id] - 1];
    } else if (const auto found = others_.find(id); found != others_.end()) {
      if (found->second != 0) return &metrics_[found->second - 1];
    }
    return takes_all_ ? add(id) : nullptr;
  }

  void start_entry() {
    for (ColumnMetrics& column : metrics_) {
      if (takes_all_) slot(column.field_id) = 0;
      column.size = column.values = column.nulls = column.nans = std::nullopt;
      column.lower.reset();
      column.upper.reset();
    }
    if (takes_all_) metrics_.clear();
  }

 private:
  static constexpr uint32_t kDirectIds = 4096;

  uint32_t& slot(int32_t id) {
    return static_cast<uint32_t>(id) < kDirectIds ? direct_[id] : others_[id];
  }

  ColumnMetrics* add(int32_t id) {
    metrics_.emplace_back().field_id = id;
    slot(id) = metrics_.size();
    return &metrics_.back();
  }

  bool takes_all_;
  std::vector<ColumnMetrics>& metrics_;
  /// One more than the place, so that 0 is none.
  std::vector<uint32_t> direct_ = std::vector<uint32_t>(kDirectIds);
  std::unordered_map<int32_t, uint32_t> others_;
};

/// Decodes the entries of one manifest, whose schema has been checked, and applies inheritance.
class EntryDecoder {
 public:
  EntryDecoder(const Node& schema, const TableMetadata& metadata, const ManifestFile& manifest,
               const MetricsSelection& selection, FixedLayout fixed_layout)
      : schema_(schema),
        manifest_(manifest),
        partitions_(field_with_id(field_with_id(schema, kDataFile), kPartition),
                    metadata.spec(manifest.spec_id),
                    metadata.partition_type(metadata.spec(manifest.spec_id)), fixed_layout),
        slots_(selection, entry_.file.metrics),
        next_row_id_(manifest.first_row_id) {
    entry_.file.spec_id = manifest.spec_id;
    for (const int32_t id : selection.value_or(std::vector<int32_t>())) {
      const auto path = metadata.path_to_any_field(id);
      if (!path.empty() && path.back()->type.id == TypeId::Uuid) uuid_columns_.push_back(id);
    }
  }

  const ManifestEntry& read(Decoder& in) {
    DataFile& file = entry_.file;
    slots_.start_entry();
    file.split_offsets.clear();
    file.equality_ids.clear();
    file.key_metadata.reset();
    file.referenced_data_file.reset();
    file.first_row_id = file.content_offset = file.content_size = std::nullopt;
    file.sort_order_id = std::nullopt;
    snapshot_id_ = sequence_number_ = entry_.file_sequence_number = std::nullopt;
    file.path.clear();
    file.record_count = file.file_size = -1;
    has_partition_ = false;

    for (const Node& field : schema_.children) {
      if (const Node* value = in.read_branch(field)) read_entry_field(in, field.field_id, *value);
    }
    if (file.path.empty() || file.record_count < 0 || file.file_size < 0 || !has_partition_) {
      avro::fail_malformed();
    }
    if ((file.content != FileContent::Data) != manifest_.holds_deletes) {
      fail(ErrorKind::Corrupt, "it mixes data files and delete files");
    }
    inherit();
    drop_doubtful_bounds();
    return entry_;
  }

 private:
  template <typename Enum>
  static Enum read_enum(Decoder& in, Enum last) {
    const auto value = static_cast<uint64_t>(in.read_long());
    if (value > static_cast<uint64_t>(last)) avro::fail_malformed();
    return static_cast<Enum>(value);
  }

  void read_entry_field(Decoder& in, int32_t id, const Node& node) {
    switch (id) {
      case kStatus: entry_.status = read_enum(in, EntryStatus::Deleted); break;
      case kSnapshotId: snapshot_id_ = in.read_long(); break;
      case kSequenceNumber: sequence_number_ = in.read_long(); break;
      case kFileSequenceNumber: entry_.file_sequence_number = in.read_long(); break;
      case kDataFile:
        for (const Node& field : node.children) {
          if (const Node* value = in.read_branch(field))
            read_file_field(in, field.field_id, *value);
        }
        break;
      default: in.skip(node);
    }
  }

  void read_file_field(Decoder& in, int32_t id, const Node& node) {
    DataFile& file = entry_.file;
    const bool is_unwanted = !slots_.takes_all() &&
                             (id == kColumnSizes || (id == kSplitOffsets && uuid_columns_.empty()));
    switch (is_unwanted ? -1 : id) {
      case kContent: file.content = read_enum(in, FileContent::EqualityDeletes); break;
      case kFilePath: file.path = in.read_bytes(); break;
      case kFileFormat: read_format(in); break;
      case kPartition:
        partitions_.read(in, file.partition);
        has_partition_ = true;
        break;
      case kRecordCount: file.record_count = in.read_long(); break;
      case kFileSize: file.file_size = in.read_long(); break;
      case kColumnSizes: read_counts(in, node, &ColumnMetrics::size); break;
      case kValueCounts: read_counts(in, node, &ColumnMetrics::values); break;
      case kNullCounts: read_counts(in, node, &ColumnMetrics::nulls); break;
      case kNanCounts: read_counts(in, node, &ColumnMetrics::nans); break;
      case kLowerBounds: read_bounds(in, node, &ColumnMetrics::lower); break;
      case kUpperBounds: read_bounds(in, node, &ColumnMetrics::upper); break;
      case kKeyMetadata: file.key_metadata = in.read_bytes(); break;
      case kSplitOffsets: read_numbers(in, node, file.split_offsets); break;
      case kEqualityIds: read_numbers(in, node, file.equality_ids); break;
      case kSortOrderId: file.sort_order_id = in.read_int(); break;
      case kFirstRowId: file.first_row_id = in.read_long(); break;
      case kReferencedDataFile: file.referenced_data_file = in.read_bytes(); break;
      case kContentOffset: file.content_offset = in.read_long(); break;
      case kContentSize: file.content_size = in.read_long(); break;
      default: in.skip(node);
    }
  }

  void read_format(Decoder& in) {
    const std::string_view name = in.read_bytes();
    if (name != file_format_name(entry_.file.format)) entry_.file.format = parse_file_format(name);
  }

  template <typename Number>
  static void read_numbers(Decoder& in, const Node& list, std::vector<Number>& numbers) {
    in.read_items([&] {
      if (in.read_branch(list.children[0])) numbers.push_back(static_cast<Number>(in.read_long()));
    });
  }

  /// Reads a map by column id. `skip_pairs` passes over what follows the last wanted column. It
  /// works on a copy of the decoder, which the compiler can keep in registers.
  void read_map(Decoder& shared, const Node& map, auto read_value, auto skip_pairs) {
    Decoder in = shared;
    const Node& value = map.children[0].children[1];
    const bool is_optional = value.kind == avro::Kind::Union;
    size_t wanted = is_optional ? SIZE_MAX : slots_.wanted();
    while (int64_t pairs = in.read_block_header().count) {
      for (; pairs > 0 && wanted > 0; --pairs) {
        ColumnMetrics* column = slots_.find(in.read_int());
        if (column != nullptr) --wanted;
        if (!is_optional || in.read_branch(value)) read_value(in, column);
      }
      in = skip_pairs(in, pairs);
    }
    shared = in;
  }

  void read_counts(Decoder& shared, const Node& map,
                   std::optional<int64_t> ColumnMetrics::* member) {
    const auto read_count = [member](Decoder& in, ColumnMetrics* column) {
      const int64_t count = in.read_long();
      if (column != nullptr && count >= 0) column->*member = count;
    };
    read_map(shared, map, read_count, [](Decoder in, int64_t pairs) {
      in.skip_varints(2 * pairs);
      return in;
    });
  }

  void read_bounds(Decoder& shared, const Node& map,
                   std::optional<std::string> ColumnMetrics::* member) {
    const auto read_bound = [member](Decoder& in, ColumnMetrics* column) {
      const std::string_view bound = in.read_bytes();
      if (column != nullptr) column->*member = bound;
    };
    read_map(shared, map, read_bound, [](Decoder in, int64_t pairs) {
      for (; pairs > 0; --pairs) {
        in.read_long();
        in.read_bytes();
      }
      return in;
    });
  }

  /// Java merges the UUID bounds of row groups as signed numbers, so they may leave values out.
  void drop_doubtful_bounds() {
    if (entry_.file.split_offsets.size() == 1) return;
    for (const int32_t id : uuid_columns_) {
      slots_.find(id)->lower.reset();
      slots_.find(id)->upper.reset();
    }
  }

  void inherit() {
    entry_.snapshot_id = snapshot_id_.value_or(manifest_.added_snapshot_id.value_or(0));
    if (entry_.status == EntryStatus::Added || manifest_.sequence_number == 0) {
      sequence_number_ = sequence_number_.value_or(manifest_.sequence_number);
      entry_.file_sequence_number = entry_.file_sequence_number.value_or(manifest_.sequence_number);
    }
    if (!sequence_number_ && entry_.is_live()) {
      fail(ErrorKind::Corrupt, "the entry for '{}' has no sequence number", entry_.file.path);
    }
    entry_.sequence_number = sequence_number_.value_or(manifest_.sequence_number);

    DataFile& file = entry_.file;
    if (!next_row_id_) {
      file.first_row_id = std::nullopt;
    } else if (!file.first_row_id && entry_.is_live()) {
      file.first_row_id = next_row_id_;
      if (__builtin_add_overflow(*next_row_id_, file.record_count, &*next_row_id_)) {
        avro::fail_malformed();
      }
    }
  }

  const Node& schema_;
  const ManifestFile& manifest_;
  PartitionDecoder partitions_;
  ManifestEntry entry_;
  MetricsSlots slots_;
  std::optional<int64_t> next_row_id_;
  /// Among the selected ones.
  std::vector<int32_t> uuid_columns_;
  bool has_partition_ = false;
  /// As written, before inheritance.
  std::optional<int64_t> snapshot_id_;
  std::optional<int64_t> sequence_number_;
};

/// Nothing in the file says which, so it is Java's if every entry decodes that way.
FixedLayout find_fixed_layout(const avro::ContainerReader& container, const TableMetadata& metadata,
                              const ManifestFile& manifest) {
  const Type type = metadata.partition_type(metadata.spec(manifest.spec_id));
  if (type == declared_partition_type(type)) return FixedLayout::AsDeclared;
  EntryDecoder trial(container.schema(), metadata, manifest, std::vector<int32_t>(),
                     FixedLayout::AfterLength);
  try {
    container.read_records([&](Decoder& in) { trial.read(in); });
    return FixedLayout::AfterLength;
  } catch (const Error&) {
    return FixedLayout::AsDeclared;
  }
}

/// Avro has no end marker, so a file cut between two blocks looks whole.
void check_complete(const ManifestFile& manifest, size_t bytes, int64_t entries) {
  const CountsByStatus& files = manifest.files;
  // A damaged length in the header can swallow the only block, up to a marker that ends it as well.
  if (entries == 0 && files.live().value_or(0) > 0) {
    fail(ErrorKind::Corrupt, "it has no entries, but its list counts {}", *files.live());
  }
  if (std::cmp_greater_equal(bytes, manifest.length)) return;
  if (!files.is_known() || entries < *files.live() + *files.deleted) {
    fail(ErrorKind::Corrupt, "it is truncated: it has {} of {} bytes", bytes, manifest.length);
  }
}

}  // namespace

void read_manifest(FileIO& io, const TableMetadata& metadata, const ManifestFile& manifest,
                   const MetricsSelection& selection,
                   const std::function<void(const ManifestEntry&)>& visit) {
  std::string stored = io.read_file(manifest.path);
  const size_t stored_bytes = stored.size();
  decoding("manifest", manifest.path, [&] {
    const std::string bytes = crypto::decrypted(std::move(stored), manifest.length,
                                                crypto::FileKey::of(manifest.key_metadata));
    static const Type expected = manifest_entry_type(kLatestFormatVersion, struct_type({}));
    const avro::ContainerReader container(bytes);
    check_written_schema(
        container.schema(), expected,
        {kStatus, kDataFile, kFilePath, kFileFormat, kPartition, kRecordCount, kFileSize});
    EntryDecoder decoder(container.schema(), metadata, manifest, selection,
                         find_fixed_layout(container, metadata, manifest));
    int64_t entries = 0;
    container.read_records([&](Decoder& in) {
      visit(decoder.read(in));
      ++entries;
    });
    check_complete(manifest, stored_bytes, entries);
  });
}

ManifestFile describe_manifest(FileIO& io, const std::string& path, int64_t snapshot_id) {
  const std::string bytes = io.read_file(path);
  return decoding("manifest", path, [&] {
    const avro::ContainerReader container(bytes);
    const int64_t spec_id = integer_property(container.metadata(), "partition-spec-id", 0);
    return ManifestFile{.path = path,
                        .length = std::ssize(bytes),
                        .spec_id = static_cast<int32_t>(spec_id),
                        .added_snapshot_id = snapshot_id};
  });
}

}  // namespace serac
