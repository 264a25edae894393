#include "datafile/parquet_write/file_writer.h"

#include <algorithm>

#include "base/bytes.h"
#include "datafile/parquet_write/chunk_indexes.h"
#include "datafile/parquet_write/thrift_writer.h"
#include "serac/version.h"

namespace serac {
namespace {

using Kind = ThriftWriter::Kind;

constexpr std::string_view kMagic = "PAR1";
constexpr std::string_view kEncryptedMagic = "PARE";
/// Where a reader without the key is sent for a column's pages. As a page header it lacks all that
/// is required, so every reader fails there.
constexpr std::string_view kStopper{"\0encrypted", 10};
constexpr size_t kWriteBytes = size_t{256} << 10;

std::string encode_offset_index(const ChunkLayout& layout, int64_t chunk_offset) {
  ThriftWriter out;
  out.begin_item().list(1, Kind::Struct, layout.data_pages.size());
  int64_t offset = chunk_offset + layout.dictionary_bytes;
  for (const ChunkLayout::DataPage& page : layout.data_pages) {
    out.begin_item().i64(1, offset).i32(2, page.bytes).i64(3, page.first_row).end();
    offset += page.bytes;
  }
  return out.end().take();
}

void write_encodings(const ChunkLayout& layout, ThriftWriter& out) {
  std::vector<PageEncoding> encodings{PageEncoding::Runs};
  if (layout.dictionary_coded_pages > 0) encodings.push_back(PageEncoding::Dictionary);
  if (layout.dictionary_coded_pages < std::ssize(layout.data_pages)) {
    encodings.push_back(PageEncoding::Plain);
  }
  out.list(2, Kind::I32, encodings.size());
  for (const PageEncoding encoding : encodings) out.integer_item(static_cast<int>(encoding));
}

/// These tell a reader whether the dictionary holds all of the chunk's values.
void write_page_counts(const ChunkLayout& layout, ThriftWriter& out) {
  const int32_t coded = layout.dictionary_coded_pages;
  const int32_t plain = static_cast<int32_t>(layout.data_pages.size()) - coded;
  const auto write_count = [&](PageKind kind, PageEncoding encoding, int32_t count) {
    out.begin_item().enumerator(1, kind).enumerator(2, encoding).i32(3, count).end();
  };
  out.list(13, Kind::Struct, (coded > 0 ? 2 : 0) + (plain > 0 ? 1 : 0));
  if (coded > 0) {
    write_count(PageKind::Dictionary, PageEncoding::Dictionary, 1);
    write_count(PageKind::Data, PageEncoding::Dictionary, coded);
  }
  if (plain > 0) write_count(PageKind::Data, PageEncoding::Plain, plain);
}

std::string_view magic_of(const std::optional<ParquetEncryption>& encryption) {
  return encryption && encryption->hides_footer() ? kEncryptedMagic : kMagic;
}

void write_column_path(const StoredColumn& column, ThriftWriter& out) {
  out.list(3, Kind::Bytes, column.path.size());
  for (const std::string& name : column.path) out.bytes_item(name);
}

}  // namespace

ParquetFileWriter::ParquetFileWriter(const ParquetPlan& plan, std::unique_ptr<OutputFile> file,
                                     std::optional<ParquetEncryption> encryption)
    : plan_(plan), file_(std::move(file)), encryption_(std::move(encryption)) {
  write(magic_of(encryption_));
}

/// Whether it is encrypted in a file whose footer anybody can read.
bool ParquetFileWriter::is_hidden(size_t column) const {
  return plan_.options[column].is_encrypted && !encryption_.value().hides_footer();
}

void ParquetFileWriter::add(EncodedRowGroup group) {
  PlacedGroup& placed = groups_.emplace_back(group.rows);
  for (size_t column = 0; column < group.chunks.size(); ++column) {
    EncodedChunk& chunk = group.chunks[column];
    if (plan_.options[column].is_encrypted) {
      encryption_.value().seal(chunk, groups_.size() - 1, column);
    }
    const int64_t start = write(is_hidden(column) ? kStopper : "").offset;
    placed.chunks.push_back({std::move(chunk.layout), position_, start});
    for (const std::string& page : chunk.pages) write(page);
  }
  for (size_t column = 0; column < group.chunks.size(); ++column) {
    placed.chunks[column].bloom_filter = write(group.chunks[column].bloom_filter);
  }
}

FileContents ParquetFileWriter::close() {
  FileContents contents;
  contents.columns.resize(plan_.columns.size(), {.bytes = 0});
  for (size_t number = 0; number < groups_.size(); ++number) {
    PlacedGroup& group = groups_[number];
    contents.rows += group.rows;
    contents.split_offsets.push_back(group.chunks.front().start);
    for (size_t column = 0; column < group.chunks.size(); ++column) {
      PlacedChunk& chunk = group.chunks[column];
      *contents.columns[column].bytes += chunk.layout.compressed_bytes;
      contents.columns[column].summary.add(chunk.layout.summary);
      chunk.column_index =
          write_index({ModuleId::Kind::ColumnIndex, number, column}, chunk.layout.column_index);
    }
  }
  for (size_t number = 0; number < groups_.size(); ++number) {
    for (size_t column = 0; column < plan_.columns.size(); ++column) {
      PlacedChunk& chunk = groups_[number].chunks[column];
      chunk.offset_index = write_index({ModuleId::Kind::OffsetIndex, number, column},
                                       encode_offset_index(chunk.layout, chunk.offset));
    }
  }
  std::string footer = encode_footer();
  if (encryption_) footer = encryption_->stored_footer(footer);
  append_little_endian(footer, static_cast<uint32_t>(footer.size()));
  write(footer);
  write(magic_of(encryption_));
  flush();
  file_->close();
  contents.bytes = position_;
  return contents;
}

ParquetFileWriter::Extent ParquetFileWriter::write(std::string_view bytes) {
  if (unwritten_.size() + bytes.size() > kWriteBytes) flush();
  if (bytes.size() > kWriteBytes) {
    file_->write(bytes);
  } else {
    unwritten_ += bytes;
  }
  position_ += std::ssize(bytes);
  return {position_ - std::ssize(bytes), std::ssize(bytes)};
}

ParquetFileWriter::Extent ParquetFileWriter::write_index(ModuleId id, std::string_view bytes) {
  if (bytes.empty() || !plan_.options[id.column].is_encrypted) return write(bytes);
  return write(encryption_.value().cipher().sealed(id, bytes));
}

void ParquetFileWriter::flush() {
  if (!unwritten_.empty()) file_->write(unwritten_);
  unwritten_.clear();
}

std::string ParquetFileWriter::encode_footer() const {
  int64_t rows = 0;
  for (const PlacedGroup& group : groups_) rows += group.rows;

  ThriftWriter out;
  out.begin_item().i32(1, 1);
  write_schema_elements(plan_.fields, 2, out);
  out.i64(3, rows).list(4, Kind::Struct, groups_.size());
  for (size_t number = 0; number < groups_.size(); ++number) {
    const PlacedGroup& group = groups_[number];
    int64_t compressed = 0;
    int64_t uncompressed = 0;
    out.begin_item().list(1, Kind::Struct, group.chunks.size());
    for (size_t column = 0; column < group.chunks.size(); ++column) {
      const PlacedChunk& chunk = group.chunks[column];
      write_chunk(number, column, out);
      compressed += chunk.offset - chunk.start + chunk.layout.compressed_bytes;
      uncompressed +=
          is_hidden(column) ? chunk.layout.compressed_bytes : chunk.layout.uncompressed_bytes;
    }
    out.i64(2, uncompressed).i64(3, group.rows).i64(5, group.chunks.front().start);
    out.i64(6, compressed);
    if (encryption_) out.i16(7, static_cast<int16_t>(number));
    out.end();
  }
  out.bytes(6, "serac version " + std::string(version()));
  // Readers trust the bounds only of columns that are declared to be in their type's order.
  out.list(7, Kind::Struct, plan_.columns.size());
  for (size_t column = 0; column < plan_.columns.size(); ++column) {
    out.begin_item().begin_struct(1).end().end();
  }
  if (encryption_) encryption_->write_footer_members(out);
  return out.end().take();
}

void ParquetFileWriter::write_chunk(size_t group, size_t column, ThriftWriter& out) const {
  const PlacedChunk& chunk = groups_[group].chunks[column];
  out.begin_item().i64(2, 0).begin_struct(3);
  is_hidden(column) ? write_stand_in(column, chunk, out)
                    : write_column_metadata(column, chunk, out);
  out.end();
  for (const auto& [id, extent] : {std::pair(4, chunk.offset_index), {6, chunk.column_index}}) {
    if (extent.length > 0) out.i64(id, extent.offset).i32(id + 1, extent.length);
  }
  if (is_hidden(column)) {
    // crypto_metadata is left out. Iceberg's Java asks for the statistics of every column that has
    // it, and so would read none without the key.
    ThriftWriter metadata;
    write_column_metadata(column, chunk, metadata.begin_item());
    out.bytes(9, encryption_.value().cipher().sealed(
                     {ModuleId::Kind::ColumnMetadata, group, column}, metadata.end().take()));
  } else if (plan_.options[column].is_encrypted) {
    // With the footer's key.
    out.begin_struct(8).begin_struct(1).end().end();
  }
  out.end();
}

void ParquetFileWriter::write_column_metadata(size_t column, const PlacedChunk& chunk,
                                              ThriftWriter& out) const {
  const StoredColumn& stored = plan_.columns[column];
  const ChunkOptions& options = plan_.options[column];
  const ChunkLayout& layout = chunk.layout;
  out.enumerator(1, stored.storage);
  write_encodings(layout, out);
  write_column_path(stored, out);
  out.enumerator(4, options.codec).i64(5, layout.summary.entries);
  out.i64(6, layout.uncompressed_bytes).i64(7, layout.compressed_bytes);
  out.i64(9, chunk.offset + layout.dictionary_bytes);
  if (layout.dictionary_bytes > 0) out.i64(11, chunk.offset);
  if (options.statistics) write_chunk_statistics(stored, layout.summary, 12, out);
  write_page_counts(layout, out);
  if (chunk.bloom_filter.length > 0) {
    out.i64(14, chunk.bloom_filter.offset).i32(15, chunk.bloom_filter.length);
  }
  // By this a reader knows how far a dictionary's values will grow.
  if (stored.storage == StorageType::Bytes) out.begin_struct(16).i64(1, layout.value_bytes).end();
}

/// Only what Parquet requires, and nothing that the values decide but their size and number.
void ParquetFileWriter::write_stand_in(size_t column, const PlacedChunk& chunk,
                                       ThriftWriter& out) const {
  const int64_t bytes = chunk.offset - chunk.start + chunk.layout.compressed_bytes;
  out.enumerator(1, plan_.columns[column].storage);
  out.list(2, Kind::I32, 1).integer_item(static_cast<int>(PageEncoding::Plain));
  write_column_path(plan_.columns[column], out);
  out.enumerator(4, plan_.options[column].codec).i64(5, chunk.layout.summary.entries);
  out.i64(6, bytes).i64(7, bytes).i64(9, chunk.start);
}

}  // namespace serac
