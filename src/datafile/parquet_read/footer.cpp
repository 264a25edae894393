#include "datafile/parquet_read/footer.h"

#include <algorithm>

#include "base/error.h"

namespace serac::parquet_read {
namespace {

/// The footer's length and the magic bytes.
constexpr int64_t kTrailerBytes = 8;
constexpr int64_t kMagicBytes = 4;
constexpr int64_t kFirstReadBytes = 16 << 10;
constexpr int64_t kMaxRows = int64_t{1} << 56;

bool lies_within(ByteRange part, ByteRange whole) {
  return part.offset >= whole.offset && part.offset <= whole.end() && part.size >= 0 &&
         part.size <= whole.end() - part.offset;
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
  in.fields([&](int id) {
    switch (id) {
      case 4: chunk.codec = in.int32(); break;
      case 5: chunk.entries = in.integer(); break;
      case 6:
        chunk.uncompressed_size = std::clamp<int64_t>(in.integer(), 0, int64_t{1} << 40);
        break;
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
    bool fits = lies_within(chunk.bytes, body) && chunk.entries >= group.rows;
    for (const ByteRange range : {chunk.offset_index, chunk.column_index, chunk.bloom_filter}) {
      fits = fits && (range.size == 0 || lies_within(range, body));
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

OffsetIndex parse_offset_index(std::string_view bytes, ByteRange chunk, int64_t rows) {
  OffsetIndex pages;
  ThriftReader in(bytes);
  const auto read_location = [&] {
    PageLocation page;
    in.fields([&](int id) {
      if (id == 1) page.bytes.offset = in.integer();
      if (id == 2) page.bytes.size = in.integer();
      if (id == 3) page.first_row = in.integer();
    });
    const bool follows = pages.empty() ? page.first_row == 0
                                       : page.first_row >= pages.back().first_row &&
                                             page.bytes.offset >= pages.back().bytes.end();
    if (!follows || page.first_row > rows || !lies_within(page.bytes, chunk)) {
      corrupt("an offset index does not fit its column");
    }
    pages.push_back(page);
  };
  in.fields([&](int id) {
    if (id == 1) in.items(read_location);
  });
  if (pages.empty()) corrupt("an offset index is empty");
  return pages;
}

void parse_column_index(ColumnIndex& index, const OffsetIndex& locations, int64_t rows) {
  index.pages.resize(locations.size());
  std::vector<bool> only_nulls(locations.size());
  ThriftReader in(index.bytes);
  const auto for_each_page = [&](const std::function<void(size_t)>& read) {
    size_t page = 0;
    in.items([&] {
      if (page == locations.size()) corrupt("a column index does not fit its column");
      read(page++);
    });
    if (page != locations.size()) corrupt("a column index does not fit its column");
  };
  in.fields([&](int id) {
    switch (id) {
      case 1: for_each_page([&](size_t i) { only_nulls[i] = in.boolean(); }); break;
      case 2: for_each_page([&](size_t i) { index.pages[i].min = in.binary(); }); break;
      case 3: for_each_page([&](size_t i) { index.pages[i].max = in.binary(); }); break;
      case 5: for_each_page([&](size_t i) { index.pages[i].nulls = in.integer(); }); break;
      case 8: for_each_page([&](size_t i) { index.pages[i].nans = in.integer(); }); break;
      default: break;
    }
  });
  for (size_t i = 0; i < locations.size(); ++i) {
    if (!only_nulls[i]) continue;
    // Some writers flag every page that has no bounds, so the count has to agree.
    const int64_t page_rows = end_row(locations, i, rows) - locations[i].first_row;
    const bool agrees = index.pages[i].nulls.value_or(page_rows) == page_rows;
    index.pages[i] = agrees ? Statistics{.nulls = page_rows} : Statistics{};
  }
}

}  // namespace

ParquetFile::ParquetFile(const Context& context, const std::string& location, int64_t& fetched)
    : runtime_(context.runtime),
      input_(context.io->open(location)),
      key_(location + '\0' + std::to_string(input_->size())),
      footer_(runtime_->cache.find<Footer>(key_)) {
  if (footer_) return;
  footer_ = read_footer(*input_, fetched);
  const size_t column_bytes =
      sizeof(StoredField) + footer_->row_groups.size() * sizeof(ColumnChunk);
  runtime_->cache.put(key_, footer_,
                      footer_->bytes.size() + footer_->schema.columns * column_bytes);
}

std::string ParquetFile::key_of(const RowGroup& group, size_t column) const {
  std::string key = key_;
  append_little_endian(key, group.position);
  append_little_endian(key, column);
  return key;
}

std::shared_ptr<const OffsetIndex> ParquetFile::offset_index(const RowGroup& group, size_t column,
                                                             int64_t& fetched) const {
  const ColumnChunk& chunk = group.columns[column];
  if (chunk.offset_index.size == 0) return nullptr;
  const std::string key = key_of(group, column);
  if (auto cached = runtime_->cache.find<OffsetIndex>(key)) return cached;
  const std::string bytes = input_->read(chunk.offset_index.offset, chunk.offset_index.size);
  fetched += chunk.offset_index.size;
  auto index =
      std::make_shared<const OffsetIndex>(parse_offset_index(bytes, chunk.bytes, group.rows));
  runtime_->cache.put(key, index, key.size() + index->capacity() * sizeof(PageLocation));
  return index;
}

std::shared_ptr<const ColumnIndex> ParquetFile::column_index(const RowGroup& group, size_t column,
                                                             const OffsetIndex& pages,
                                                             int64_t& fetched) const {
  const ByteRange range = group.columns[column].column_index;
  if (range.size == 0) return nullptr;
  const std::string key = key_of(group, column);
  if (auto cached = runtime_->cache.find<ColumnIndex>(key)) return cached;
  auto index = std::make_shared<ColumnIndex>();
  index->bytes = input_->read(range.offset, range.size);
  fetched += range.size;
  parse_column_index(*index, pages, group.rows);
  runtime_->cache.put<ColumnIndex>(key, index,
                                   key.size() + range.size + pages.size() * sizeof(Statistics));
  return index;
}

size_t page_of(const OffsetIndex& pages, int64_t row) {
  return std::ranges::upper_bound(pages, row, {}, &PageLocation::first_row) - pages.begin() - 1;
}

}  // namespace serac::parquet_read
