#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "base/json.h"
#include "base/lexer.h"
#include "base/text.h"
#include "crypto/column_keys.h"
#include "crypto/gcm_stream.h"
#include "crypto/table_keys.h"
#include "datafile/compact_arrays.h"
#include "maintain/side_files.h"
#include "maintain/statistics.h"
#include "manifest/puffin.h"
#include "manifest/theta_sketch.h"
#include "scan/table_reader.h"

namespace serac {
namespace {

bool can_be_counted(const Field& field) {
  const TypeId id = field.type.id;
  return !is_nested(id) && !is_unordered(id) && id != TypeId::Unknown;
}

/// A sketch holds hashes, by which anybody could test for a value of an encrypted column.
std::vector<Field> columns_to_count(const Schema& schema, const std::vector<std::string>& names,
                                    const std::set<int32_t>& encrypted) {
  std::vector<Field> columns;
  if (names.empty()) {
    std::ranges::copy_if(schema.fields, std::back_inserter(columns), [&](const Field& column) {
      return can_be_counted(column) && !encrypted.contains(column.id);
    });
  }
  for (const std::string& name : names) {
    const Field* column = find_field_named(schema.fields, name);
    if (column == nullptr || !can_be_counted(*column)) {
      fail(ErrorKind::Invalid,
           "cannot count the values of {}: it is not a primitive column at the top",
           quote_name_if_needed(name));
    }
    if (encrypted.contains(column->id)) {
      fail(ErrorKind::Invalid, "cannot count the values of {}: it is encrypted",
           quote_name_if_needed(name));
    }
    if (!std::ranges::contains(columns, column->id, &Field::id)) columns.push_back(*column);
  }
  return columns;
}

Int128 unscaled(std::string_view slot) {
  if (slot.size() == sizeof(int32_t)) return load_little_endian<int32_t>(&slot[0]);
  if (slot.size() == sizeof(int64_t)) return load_little_endian<int64_t>(&slot[0]);
  return load_little_endian<Int128>(&slot[0]);
}

/// Adds the values in the specification's binary form, which most slots hold already.
void add_values(const Type& type, const arrow::ArrayData& array, ThetaSketch& sketch) {
  const uint8_t* valid = array.null_count != 0 ? array.GetValues<uint8_t>(0) : nullptr;
  const auto for_each_present = [&](auto add) {
    for (int64_t row = 0; row < array.length; ++row) {
      if (valid == nullptr || arrow::bit_util::GetBit(valid, row)) add(row);
    }
  };
  if (type.id == TypeId::Boolean) {
    return for_each_present([&](int64_t row) {
      const char byte = arrow::bit_util::GetBit(array.GetValues<uint8_t>(1), row) ? 1 : 0;
      sketch.add({&byte, 1});
    });
  }
  const SlotBytes slots(array);
  if (type.id != TypeId::Decimal)
    return for_each_present([&](int64_t row) { sketch.add(slots[row]); });
  for_each_present([&](int64_t row) { sketch.add(decimal_to_bytes(unscaled(slots[row]))); });
}

std::vector<ThetaSketch> sketch_columns(ScanSource source, const std::vector<Field>& columns) {
  ThreadPool& pool = source.table.context.runtime->pool;
  TableReader reader(std::move(source), {.columns = columns, .keep_encodings = true});
  std::mutex mutex;
  std::vector<ThetaSketch> all(columns.size());
  pool.for_each(pool.size(), [&](size_t) {
    std::vector<ThetaSketch> own(columns.size());
    while (const auto split = reader.next_split()) {
      while (const auto batch = split->next()) {
        for (size_t i = 0; i < columns.size(); ++i) {
          add_values(columns[i].type, *batch->column_data()[i], own[i]);
        }
      }
    }
    const std::lock_guard lock(mutex);
    for (size_t i = 0; i < columns.size(); ++i) all[i].merge(own[i]);
  });
  return all;
}

}  // namespace

std::string add_table_statistics(Job& job, const StatisticsOptions& options) {
  const TableState table = job.table;
  const TableVersion version = version_for(*table.metadata, options);
  const std::vector<Field> columns = columns_to_count(*version.schema, options.columns,
                                                      crypto::encrypted_columns(*table.metadata));
  if (!version.snapshot) return {};
  const Snapshot& snapshot = *version.snapshot;
  std::vector<ThetaSketch> sketches =
      sketch_columns({.table = table, .version = version, .stop = job.stop}, columns);

  PuffinWriter puffin;
  JsonWriter blobs;
  blobs.begin_array();
  for (size_t i = 0; i < columns.size(); ++i) {
    const Properties properties{{"ndv", std::to_string(sketches[i].estimate())}};
    puffin.add({.type = std::string(kThetaBlobType),
                .fields = std::vector{columns[i].id},
                .snapshot_id = snapshot.id,
                .sequence_number = snapshot.sequence_number,
                .properties = properties},
               sketches[i].serialize());
    blobs.begin_object().key("type").string(kThetaBlobType).key("snapshot-id").number(snapshot.id);
    blobs.key("sequence-number").number(snapshot.sequence_number);
    blobs.key("fields").begin_array().number(columns[i].id).end_array();
    blobs.key("properties").properties(properties).end_object();
  }
  const int64_t footer_offset = puffin.size();
  const std::string bytes = std::move(puffin).finish();
  std::string path = std::format("{}/{}-{}.stats", table.metadata->metadata_folder(), snapshot.id,
                                 job.runtime().new_uuid());
  const auto key = crypto::FileKey::for_new_file(table.metadata->properties);
  const int64_t size = key ? crypto::stream_bytes(std::ssize(bytes)) : std::ssize(bytes);
  std::vector<TableUpdate> new_keys;
  JsonWriter json;
  json.begin_object().key("snapshot-id").number(snapshot.id).key("statistics-path").string(path);
  json.key("file-size-in-bytes").number(size);
  if (key) {
    // The specification leaves the form open. This is that of an entry of encryption-keys.
    json.key("key-metadata")
        .string(to_base64(
            crypto::encrypt_key(job.runtime(), *table.metadata, key->metadata(size), new_keys)
                .json));
  }
  json.key("file-footer-size-in-bytes").number(std::ssize(bytes) - footer_offset);
  json.key("blob-metadata").raw(blobs.end_array().take()).end_object();
  crypto::write_stream(*table.context.io, path, bytes, key);
  commit_statistics(job, {snapshot.id, path, json.take()}, false, std::move(new_keys));
  return path;
}

}  // namespace serac
