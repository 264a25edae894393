#include "datafile/parquet_read/page_index.h"

#include <algorithm>

#include "datafile/parquet_read/page_header.h"

namespace serac::parquet_read {
namespace {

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
    if (!follows || page.first_row > rows || !chunk.holds(page.bytes)) {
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

void parse_column_index(PageStatistics& index, int64_t rows) {
  const OffsetIndex& locations = index.locations;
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

/// Gives up at once if the first page has no statistics.
void index_page_headers(const InputFile& file, const ColumnChunk& chunk, int64_t rows,
                        PageStatistics& index, int64_t& fetched) {
  std::string bytes;
  int64_t offset = chunk.bytes.offset;
  for (int64_t row = 0; row < rows;) {
    const PageHeader header =
        read_page_header(chunk.bytes.end() - offset, [&](int64_t size) -> std::string_view {
          fetched += size;
          return bytes = file.read(offset, size);
        });
    const ByteRange page{offset, header.size()};
    offset = page.end();
    if (!header.is_data() || header.entries == 0) continue;
    if (row == 0 && !header.statistics.nulls && !header.statistics.min) return;
    if (header.entries > rows - row) corrupt("a column has more values than its footer says");
    index.locations.push_back({page, row});
    index.bytes.append(bytes, 0, header.header_size);
    row += header.entries;
  }
  for (std::string_view rest = index.bytes; !rest.empty();) {
    const PageHeader header = parse_page_header(rest);
    index.pages.push_back(header.statistics);
    rest.remove_prefix(header.header_size);
  }
}

}  // namespace

size_t page_of(const OffsetIndex& pages, int64_t row) {
  return std::ranges::upper_bound(pages, row, {}, &PageLocation::first_row) - pages.begin() - 1;
}

std::shared_ptr<const OffsetIndex> load_offset_index(const ParquetFile& file, const RowGroup& group,
                                                     size_t column, int64_t& fetched) {
  const ColumnChunk& chunk = group.columns[column];
  if (chunk.offset_index.size == 0) return nullptr;
  const std::string key = file.cache_key(group, column);
  if (auto cached = file.cache().find<OffsetIndex>(key)) return cached;
  const std::string bytes = file.read_part(chunk, ModuleId::Kind::OffsetIndex, chunk.offset_index);
  fetched += chunk.offset_index.size;
  auto index =
      std::make_shared<const OffsetIndex>(parse_offset_index(bytes, chunk.bytes, group.rows));
  file.cache().put(key, index, key.size() + index->capacity() * sizeof(PageLocation));
  return index;
}

std::shared_ptr<const PageStatistics> load_page_statistics(const ParquetFile& file,
                                                           const RowGroup& group, size_t column,
                                                           int64_t& fetched) {
  const std::string key = file.cache_key(group, column);
  if (auto cached = file.cache().find<PageStatistics>(key)) return cached;
  const ColumnChunk& chunk = group.columns[column];
  auto index = std::make_shared<PageStatistics>();
  if (chunk.offset_index.size > 0 && chunk.column_index.size > 0) {
    index->locations = *load_offset_index(file, group, column, fetched);
    index->bytes = file.read_part(chunk, ModuleId::Kind::ColumnIndex, chunk.column_index);
    fetched += chunk.column_index.size;
    parse_column_index(*index, group.rows);
  } else if (chunk.offset_index.size == 0 && chunk.statistics.min && chunk.data_pages != 1 &&
             !chunk.is_encrypted) {
    index_page_headers(file.input(), chunk, group.rows, *index, fetched);
  }
  const size_t page_bytes = index->pages.size() * (sizeof(PageLocation) + sizeof(Statistics));
  file.cache().put<PageStatistics>(key, index,
                                   sizeof *index + key.size() + index->bytes.size() + page_bytes);
  return index;
}

}  // namespace serac::parquet_read
