#include "write/partition_files.h"

#include <format>
#include <utility>

#include "base/text.h"
#include "datafile/avro/writer.h"
#include "storage/clean_up.h"
#include "write/data_location.h"

namespace serac {
namespace {

/// Well below the 256 descriptors that some systems allow a process.
constexpr int kMostOpenFiles = 100;
/// Small files reach a store in the background. A write notices this many files later that one did
/// not.
constexpr size_t kMostUncheckedUploads = 128;

}  // namespace

NewFiles::NewFiles(const TableState& table, const WritePlan& plan, SpillFile& spill)
    : table_(table),
      plan_(plan),
      spill_(spill),
      partition_type_(table.metadata->partition_type(table.metadata->spec(plan.layout.spec_id))),
      write_id_(table.context.runtime->new_uuid()) {}

NewFiles::~NewFiles() { clean_up(*table_.context.io, locations_); }

std::string NewFiles::new_location(const Partition& partition) {
  const PartitionSpec& spec = table_.metadata->spec(plan_.layout.spec_id);
  return data_location(
      *table_.metadata,
      spec.is_unpartitioned() ? "" : partition_path(spec, partition_type_, partition),
      std::format("{:05}-{}{}.{}", named_++, write_id_,
                  plan_.layout.content == FileContent::Data ? "" : "-deletes",
                  to_lower(file_format_name(plan_.format))));
}

std::unique_ptr<DataFileWriter> NewFiles::create(const std::string& location) {
  std::unique_ptr<OutputFile> file = table_.context.io->create(location);
  std::string earlier;
  {
    const std::scoped_lock lock(mutex_);
    locations_.push_back(location);
    if (locations_.size() > kMostUncheckedUploads)
      earlier = locations_.rbegin()[kMostUncheckedUploads];
  }
  if (is_remote(earlier)) table_.context.io->sync({&earlier, 1}, "");
  switch (plan_.format) {
    case FileFormat::Orc: return start_orc_file(std::move(file));
    case FileFormat::Avro:
      return start_avro_file(*table_.context.runtime, plan_.layout.fields, plan_.avro,
                             std::move(file));
    default: return std::make_unique<ParquetFileWriter>(plan_.parquet, std::move(file));
  }
}

DataFile NewFiles::describe(std::string location, const Partition& partition,
                            FileContents contents) const {
  DataFile file{.content = plan_.layout.content,
                .format = plan_.format,
                .path = std::move(location),
                .spec_id = plan_.layout.spec_id,
                .partition = partition,
                .record_count = contents.rows,
                .file_size = contents.bytes,
                .split_offsets = std::move(contents.split_offsets),
                .sort_order_id = plan_.layout.sort_order_id};
  for (size_t column = 0; column < contents.columns.size(); ++column) {
    auto metrics = column_metrics(plan_.parquet.columns[column], plan_.metrics[column],
                                  contents.columns[column]);
    if (metrics) file.metrics.push_back(std::move(*metrics));
    if (file.content == FileContent::EqualityDeletes) {
      file.equality_ids.push_back(plan_.parquet.columns[column].field_id);
    }
  }
  return file;
}

void PartitionFiles::add(int64_t number, EncodedRowGroup group, bool is_last) {
  const std::scoped_lock lock(mutex_);
  if (is_last) last_number_ = number;
  early_.emplace(number, std::move(group));
  while (auto next = early_.extract(next_number_)) {
    const bool ends = last_number_ == next_number_;
    if (ends || may_hold_file()) {
      write_parked();
      if (next.mapped().rows > 0) write(std::move(next.mapped()));
    } else {
      park(std::move(next.mapped()));
    }
    // Not reached after a failure, so that nothing is added to a file that is incomplete.
    ++next_number_;
    if (!ends) continue;
    close_file();
    if (std::exchange(holds_file_, false)) --files_.open_;
  }
}

bool PartitionFiles::may_hold_file() {
  if (!holds_file_) {
    holds_file_ = ++files_.open_ <= kMostOpenFiles;
    if (!holds_file_) --files_.open_;
  }
  return holds_file_;
}

void PartitionFiles::park(EncodedRowGroup group) {
  Parked& parked = parked_.emplace_back(std::move(group));
  parked.body = files_.spill_.put(std::exchange(parked.group.body, {}));
  for (EncodedChunk& chunk : parked.group.chunks) {
    std::string pages;
    for (const std::string& page : std::exchange(chunk.pages, {})) pages += page;
    parked.pages.push_back(files_.spill_.put(pages));
    parked.bloom_filters.push_back(files_.spill_.put(std::exchange(chunk.bloom_filter, {})));
  }
}

void PartitionFiles::write_parked() {
  for (Parked& parked : std::exchange(parked_, {})) {
    parked.group.body = files_.spill_.take(parked.body);
    for (size_t column = 0; column < parked.group.chunks.size(); ++column) {
      EncodedChunk& chunk = parked.group.chunks[column];
      chunk.pages.push_back(files_.spill_.take(parked.pages[column]));
      chunk.bloom_filter = files_.spill_.take(parked.bloom_filters[column]);
    }
    write(std::move(parked.group));
  }
}

void PartitionFiles::write(EncodedRowGroup group) {
  // A file ends at the row group that leaves it nearest to the target.
  if (writer_ && writer_->bytes() + group.bytes() / 2 > files_.plan_.target_file_bytes) {
    close_file();
  }
  if (!writer_) {
    location_ = files_.new_location(partition_);
    writer_ = files_.create(location_);
  }
  writer_->add(std::move(group));
}

void PartitionFiles::close_file() {
  if (!writer_) return;
  closed_.push_back(files_.describe(std::move(location_), partition_, writer_->close()));
  writer_.reset();
}

}  // namespace serac
