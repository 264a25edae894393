#include "write/partition_files.h"

#include <format>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "crypto/gcm_stream.h"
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
      write_id_(table.context.runtime->new_uuid()) {
  if (!plan.encrypts_columns) return;
  try {
    data_key_ = crypto::unwrap_data_key(*table.context.runtime, *table.metadata);
  } catch (const Error& error) {
    fail(error.kind(), "{} has encrypted columns: {}", table.id.to_string(),
         std::string_view(error.what()));
  }
}

NewFiles::~NewFiles() { clean_up(*table_.context.io, locations_); }

std::string NewFiles::new_location(const Partition& partition) {
  const PartitionSpec& spec = table_.metadata->spec(plan_.layout.spec_id);
  const bool hides_partition =
      spec.is_unpartitioned() || crypto::is_encrypted_whole(table_.metadata->properties);
  const std::string ending = plan_.encrypts_columns
                                 ? std::string(kEncryptedColumnsSuffix)
                                 : '.' + to_lower(file_format_name(plan_.format));
  return data_location(
      *table_.metadata, hides_partition ? "" : partition_path(spec, partition_type_, partition),
      std::format("{:05}-{}{}{}", named_++, write_id_,
                  plan_.layout.content == FileContent::Data ? "" : "-deletes", ending));
}

NewFiles::OpenFile NewFiles::create(const Partition& partition) {
  OpenFile open;
  open.location = new_location(partition);
  open.key = crypto::FileKey::for_new_file(table_.metadata->properties);
  const std::string& location = open.location;
  std::unique_ptr<OutputFile> file = table_.context.io->create(location);
  std::string earlier;
  {
    const std::scoped_lock lock(mutex_);
    locations_.push_back(location);
    if (locations_.size() > kMostUncheckedUploads)
      earlier = locations_.rbegin()[kMostUncheckedUploads];
  }
  if (is_remote(earlier)) table_.context.io->sync({&earlier, 1}, "");
  if (plan_.format == FileFormat::Orc) {
    open.writer = start_orc_file(std::move(file));
  } else if (plan_.format == FileFormat::Avro) {
    open.writer = start_avro_file(*table_.context.runtime, plan_.layout.fields, plan_.avro,
                                  crypto::encrypting(std::move(file), open.key));
  } else {
    std::optional<ParquetEncryption> encryption;
    if (data_key_) encryption = ParquetEncryption::of_columns(*data_key_, location);
    if (open.key) encryption = ParquetEncryption::whole(*open.key);
    open.writer =
        std::make_unique<ParquetFileWriter>(plan_.parquet, std::move(file), std::move(encryption));
  }
  return open;
}

DataFile NewFiles::close(OpenFile open, const Partition& partition) const {
  FileContents contents = open.writer->close();
  if (open.key && plan_.format == FileFormat::Avro) {
    contents.bytes = crypto::stream_bytes(contents.bytes);
  }
  DataFile file{.content = plan_.layout.content,
                .format = plan_.format,
                .path = std::move(open.location),
                .spec_id = plan_.layout.spec_id,
                .partition = partition,
                .record_count = contents.rows,
                .file_size = contents.bytes,
                .split_offsets = std::move(contents.split_offsets),
                .sort_order_id = plan_.layout.sort_order_id};
  if (open.key) file.key_metadata = open.key->metadata(file.file_size);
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
  if (open_ && open_->writer->bytes() + group.bytes() / 2 > files_.plan_.target_file_bytes) {
    close_file();
  }
  if (!open_) open_ = files_.create(partition_);
  open_->writer->add(std::move(group));
}

void PartitionFiles::close_file() {
  if (open_) closed_.push_back(files_.close(*std::exchange(open_, std::nullopt), partition_));
}

}  // namespace serac
