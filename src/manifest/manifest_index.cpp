#include "manifest/manifest_index.h"

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "manifest/manifest_reader.h"

namespace serac {
namespace {

template <typename Number>
std::optional<Number> unless_negative(Number number) {
  return number < 0 ? std::nullopt : std::optional(number);
}

bool is_same(const Partition& a, const Partition& b) {
  return std::ranges::equal(
      a, b, [](const Value& x, const Value& y) { return compare_total(x, y) == 0; });
}

}  // namespace

std::shared_ptr<const ManifestIndex> ManifestIndex::load(const Context& context,
                                                         const TableMetadata& metadata,
                                                         const ManifestFile& manifest,
                                                         std::span<const int32_t> field_ids) {
  // What entries inherit, and the types of partition values, are part of what is cached.
  const std::string key =
      std::format("{} {} {} {} {}", manifest.length, manifest.sequence_number,
                  manifest.first_row_id.value_or(-1), metadata.current_schema_id, manifest.path);
  ObjectCache& cache = context.runtime->cache;
  auto cached = cache.find<ManifestIndex>(key);
  if (cached && std::ranges::includes(cached->field_ids_, field_ids)) return cached;

  const auto index = std::make_shared<ManifestIndex>();
  std::ranges::set_union(field_ids, cached ? cached->field_ids_ : std::span<const int32_t>(),
                         std::back_inserter(index->field_ids_));
  index->read(*context.io, metadata, manifest);
  cache.put<ManifestIndex>(key, index, index->bytes());
  return index;
}

void ManifestIndex::read(FileIO& io, const TableMetadata& metadata, const ManifestFile& manifest) {
  spec_id_ = manifest.spec_id;
  const auto expected = std::clamp<int64_t>(manifest.files.live().value_or(0), 0, 1 << 16);
  rows_.reserve(expected);
  columns_.resize(field_ids_.size());
  for (std::vector<Cell>& column : columns_) column.reserve(expected);

  std::unordered_map<std::string, uint32_t> partition_numbers;
  uint32_t number = 0;
  read_manifest(io, metadata, manifest, field_ids_, [&](const ManifestEntry& entry) {
    if (!entry.is_live()) return;
    const DataFile& file = entry.file;
    // Files of one partition mostly follow each other.
    if (rows_.empty() || !is_same(file.partition, partitions_[number])) {
      number = partition_numbers.try_emplace(partition_key(file.partition), partitions_.size())
                   .first->second;
      if (number == partitions_.size()) partitions_.push_back(file.partition);
    }
    rows_.push_back({store(file.path), store(file.key_metadata), file.record_count, file.file_size,
                     entry.sequence_number, file.first_row_id.value_or(-1), number,
                     file.sort_order_id.value_or(-1), file.format});
    for (size_t i = 0; i < columns_.size(); ++i) {
      const ColumnMetrics& metrics = file.metrics[i];
      columns_[i].push_back({metrics.values.value_or(-1), metrics.nulls.value_or(-1),
                             metrics.nans.value_or(-1), store(metrics.lower),
                             store(metrics.upper)});
    }
    if (rows_.size() == 1) text_.reserve(std::min<size_t>(text_.size(), 1024) * expected * 17 / 16);
  });
}

ManifestIndex::Text ManifestIndex::store(std::optional<std::string_view> bytes) {
  if (!bytes) return {};
  if (text_.size() + bytes->size() >= Text::kAbsent) {
    fail(ErrorKind::Unsupported, "its paths and bounds exceed the limit of 4 GiB");
  }
  text_ += *bytes;
  return {static_cast<uint32_t>(text_.size() - bytes->size()),
          static_cast<uint32_t>(bytes->size())};
}

std::optional<std::string> ManifestIndex::fetch(Text text) const {
  if (text.size == Text::kAbsent) return std::nullopt;
  return std::optional<std::string>(std::in_place, text_.data() + text.offset, text.size);
}

size_t ManifestIndex::bytes() const {
  size_t total =
      text_.capacity() + rows_.capacity() * (sizeof(Row) + columns_.size() * sizeof(Cell));
  for (const Partition& partition : partitions_) total += (partition.size() + 1) * sizeof(Value);
  return total;
}

ColumnMetrics ManifestIndex::metrics(size_t row, int32_t field_id) const {
  const Cell& cell =
      columns_[std::ranges::lower_bound(field_ids_, field_id) - field_ids_.begin()][row];
  return {.field_id = field_id,
          .values = unless_negative(cell.values),
          .nulls = unless_negative(cell.nulls),
          .nans = unless_negative(cell.nans),
          .lower = fetch(cell.lower),
          .upper = fetch(cell.upper)};
}

DataFile ManifestIndex::file(size_t row) const {
  const Row& packed = rows_[row];
  return {.format = packed.format,
          .path = *fetch(packed.path),
          .spec_id = spec_id_,
          .partition = partitions_[packed.partition],
          .record_count = packed.record_count,
          .file_size = packed.file_size,
          .key_metadata = fetch(packed.key_metadata),
          .sort_order_id = unless_negative(packed.sort_order_id),
          .first_row_id = unless_negative(packed.first_row_id)};
}

}  // namespace serac
