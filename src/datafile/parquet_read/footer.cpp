#include "datafile/parquet_read/footer.h"

#include <algorithm>

#include "base/error.h"
#include "datafile/parquet_read/bare_footer.h"

namespace serac::parquet_read {
namespace {

/// The footer's length and the magic bytes.
constexpr int64_t kTrailerBytes = 8;
constexpr int64_t kMagicBytes = 4;
constexpr int64_t kFirstReadBytes = 16 << 10;
constexpr int64_t kMaxChunkBytes = int64_t{1} << 40;
constexpr int64_t kMaxRows = int64_t{1} << 56;

int64_t count_data_pages(ThriftReader& in) {
  int64_t pages = 0;
  in.items([&] {
    int32_t type = 0;
    int32_t count = 0;
    in.fields([&](int id) {
      if (id == 1) type = in.int32();
      if (id == 3) count = in.int32();
    });
    if (type == 0 || type == 3) pages += count;
  });
  return pages;
}

void read_column_metadata(ThriftReader& in, ColumnChunk& chunk) {
  int64_t dictionary_offset = 0;
  const auto add_size = [&] {
    chunk.decoded_size = std::clamp(in.integer(), chunk.decoded_size, kMaxChunkBytes);
  };
  in.fields([&](int id) {
    switch (id) {
      case 4: chunk.codec = in.int32(); break;
      case 5: chunk.entries = in.integer(); break;
      case 6: add_size(); break;
      case 7: chunk.bytes.size = in.integer(); break;
      case 9: chunk.bytes.offset = in.integer(); break;
      case 11: dictionary_offset = in.integer(); break;
      case 12: chunk.statistics = read_statistics(in); break;
      case 13: chunk.data_pages = count_data_pages(in); break;
      case 14: chunk.bloom_filter.offset = in.integer(); break;
      case 15:
        // Dremio had its own use for this id.
        if (in.has_integer()) chunk.bloom_filter.size = in.integer();
        break;
      case 16:
        in.fields([&](int statistic) {
          if (statistic == 1) add_size();
        });
        break;
      default: break;
    }
  });
  if (dictionary_offset > 0) chunk.bytes.offset = std::min(chunk.bytes.offset, dictionary_offset);
}

ColumnChunk read_chunk(ThriftReader& in) {
  ColumnChunk chunk;
  in.fields([&](int id) {
    switch (id) {
      case 3: read_column_metadata(in, chunk); break;
      case 4: chunk.offset_index.offset = in.integer(); break;
      case 5: chunk.offset_index.size = in.integer(); break;
      case 6: chunk.column_index.offset = in.integer(); break;
      case 7: chunk.column_index.size = in.integer(); break;
      default: break;
    }
  });
  return chunk;
}

RowGroup read_row_group(ThriftReader& in, size_t columns) {
  RowGroup group;
  group.columns.reserve(columns);
  in.fields([&](int id) {
    if (id == 1) in.items([&] { group.columns.push_back(read_chunk(in)); });
    if (id == 3) group.rows = in.integer();
  });
  return group;
}

void check_and_place(RowGroup& group, Footer& footer, ByteRange body) {
  if (group.rows < 0 || group.rows > kMaxRows - footer.rows ||
      group.columns.size() != footer.schema.columns) {
    corrupt("a row group does not fit the schema");
  }
  for (ColumnChunk& chunk : group.columns) {
    if (chunk.bloom_filter.offset > 0 && chunk.bloom_filter.size == 0) {
      chunk.bloom_filter.size = body.end() - chunk.bloom_filter.offset;
    }
    bool fits = body.holds(chunk.bytes) && chunk.entries >= group.rows;
    for (const ByteRange range : {chunk.offset_index, chunk.column_index, chunk.bloom_filter}) {
      fits = fits && (range.size == 0 || body.holds(range));
    }
    if (!fits) corrupt("a column chunk does not fit the file");
    group.bytes += chunk.bytes.size;
  }
  group.position = footer.rows;
  footer.rows += group.rows;
}

void parse_footer(Footer& footer, ByteRange body) {
  ThriftReader in(footer.bytes);
  in.fields([&](int id) {
    switch (id) {
      case 2: footer.schema = read_file_schema(in); break;
      case 4:
        in.items([&] { footer.row_groups.push_back(read_row_group(in, footer.schema.columns)); });
        break;
      case 6: footer.created_by = in.binary(); break;
      case 7: in.items([&] { footer.is_ordered.push_back(in.member() == 1); }); break;
      default: break;
    }
  });
  std::erase_if(footer.row_groups, [](const RowGroup& group) { return group.rows == 0; });
  for (RowGroup& group : footer.row_groups) check_and_place(group, footer, body);
  footer.is_ordered.resize(footer.schema.columns);
}

}  // namespace

std::shared_ptr<const Footer> read_footer(const InputFile& file, int64_t& fetched) {
  const int64_t size = file.size();
  if (size < kMagicBytes + kTrailerBytes) corrupt("it is too short to be a Parquet file");
  const int64_t tail_size = std::min(size, kFirstReadBytes);
  const std::string tail = file.read(size - tail_size, tail_size);
  fetched += tail_size;
  if (tail.ends_with("PARE")) {
    fail(ErrorKind::Unsupported, "it is encrypted, and this version cannot decrypt");
  }
  if (!tail.ends_with("PAR1")) corrupt("it is truncated, or is not a Parquet file");
  const int64_t in_tail = tail_size - kTrailerBytes;
  const int64_t length = load_little_endian<uint32_t>(tail.data() + in_tail);
  const int64_t start = size - kTrailerBytes - length;
  if (start < kMagicBytes) corrupt("its footer is longer than the file");

  auto footer = std::make_shared<Footer>();
  if (length > in_tail) {
    footer->bytes = file.read(start, length - in_tail);
    fetched += length - in_tail;
  }
  footer->bytes.append(tail, in_tail - std::min(length, in_tail), std::min(length, in_tail));
  parse_footer(*footer, {kMagicBytes, start - kMagicBytes});
  return footer;
}

Statistics read_statistics(ThriftReader& in) {
  Statistics current;
  Statistics legacy{.is_legacy = true};
  in.fields([&](int id) {
    switch (id) {
      case 1: legacy.max = in.binary(); break;
      case 2: legacy.min = in.binary(); break;
      case 3: legacy.nulls = current.nulls = in.integer(); break;
      case 5: current.max = in.binary(); break;
      case 6: current.min = in.binary(); break;
      case 9: legacy.nans = current.nans = in.integer(); break;
      default: break;
    }
  });
  return current.min || current.max ? current : legacy;
}

ParquetFile::ParquetFile(const Context& context, std::shared_ptr<InputFile> input,
                         const std::string& location, int64_t& fetched)
    : runtime_(context.runtime),
      input_(std::move(input)),
      key_(location + '\0' + std::to_string(input_->size())),
      footer_(runtime_->cache.find<Footer>(key_)) {
  if (footer_) return;
  footer_ = read_footer(*input_, fetched);
  const size_t column_bytes =
      sizeof(StoredField) + footer_->row_groups.size() * sizeof(ColumnChunk);
  runtime_->cache.put(key_, footer_,
                      footer_->bytes.size() + footer_->schema.columns * column_bytes);
}

std::string ParquetFile::cache_key(const RowGroup& group, size_t column) const {
  std::string key = key_;
  append_little_endian(key, group.position);
  append_little_endian(key, column);
  return key;
}

}  // namespace serac::parquet_read
