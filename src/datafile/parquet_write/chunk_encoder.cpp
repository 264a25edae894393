#include "datafile/parquet_write/chunk_encoder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <ranges>

#include "base/compression.h"
#include "base/error.h"
#include "datafile/parquet_modules.h"
#include "datafile/parquet_write/bit_packing.h"
#include "datafile/parquet_write/chunk_indexes.h"
#include "datafile/parquet_write/page_compressor.h"
#include "datafile/parquet_write/page_values.h"
#include "datafile/parquet_write/thrift_writer.h"

namespace serac {
namespace {

/// Leaves room for a codec to grow a page within the 2 GiB that its header can state.
constexpr size_t kMaxPageBytes = size_t{3} << 29;

// Of the values of a chunk, when deciding on a dictionary.
constexpr double kMostDistinctShare = 1.0 / 3;
constexpr double kClearlyFewDistinctShare = 1.0 / 16;
constexpr int32_t kTrialRows = 2048;
/// Enough to see dozens of repeats where there are just enough for a dictionary to pay.
constexpr int kThinSample = 8;
constexpr int kDenseSample = 48;

int64_t plain_bytes(const ShreddedColumn& column, int32_t first_row, int32_t end_row) {
  const int32_t begin = column.first_entry(first_row);
  const int32_t end = column.first_entry(end_row);
  return column.offset(end) - column.offset(begin) +
         (column.offsets ? int64_t{4} * (end - begin) : 0);
}

/// The entry of a NULL may take bytes too.
int64_t bytes_of_present_values(std::span<const ShreddedColumn> rows) {
  int64_t bytes = 0;
  for (const ShreddedColumn& part : rows) {
    const int32_t begin = part.first_entry(0);
    const int32_t end = part.first_entry(part.rows);
    bytes += part.offset(end) - part.offset(begin);
    if (!part.definitions) continue;
    for (int32_t entry = begin; entry < end; ++entry) {
      bytes -= (part.offsets[entry + 1] - part.offsets[entry]) *
               static_cast<int64_t>(part.definitions[entry] != part.max_definition);
    }
  }
  return bytes;
}

/// Pages hold whole rows, and at least one.
std::vector<PageRows> cut_into_pages(std::span<const ShreddedColumn> rows,
                                     const ChunkOptions& options, bool plain) {
  constexpr int64_t kFewRows = 1000;
  std::vector<PageRows> pages(1);
  for (const ShreddedColumn& part : rows) {
    for (int32_t row = 0; row < part.rows;) {
      PageRows& page = pages.back();
      const auto most =
          static_cast<int32_t>(std::min<int64_t>(part.rows - row, options.page_rows - page.rows));
      const auto fits = [&](int32_t count) {
        const int64_t bytes = page.plain_bytes + plain_bytes(part, row, row + count);
        return bytes <= options.page_bytes &&
               (!plain || bytes <= options.preferred_page_bytes || page.rows + count <= kFewRows);
      };
      int32_t count = most;
      if (!fits(most)) {
        const auto counts = std::views::iota(1, most + 1);
        count = static_cast<int32_t>(std::ranges::partition_point(counts, fits) - counts.begin());
      }
      if (count == 0 && page.rows > 0) {
        pages.emplace_back();
        continue;
      }
      count = std::max(count, 1);
      page.ranges.push_back({&part, part.first_entry(row), part.first_entry(row + count)});
      page.rows += count;
      page.entries += page.ranges.back().end - page.ranges.back().begin;
      page.plain_bytes += plain_bytes(part, row, row + count);
      row += count;
    }
  }
  return pages;
}

std::string as_modules(std::string_view bloom_filter) {
  // Its bits take a power of two of bytes, and its header fewer.
  const size_t header_bytes = bloom_filter.size() - std::bit_floor(bloom_filter.size());
  std::string modules;
  append_open_module(modules, bloom_filter.substr(0, header_bytes));
  append_open_module(modules, bloom_filter.substr(header_bytes));
  return modules;
}

class ChunkEncoder {
 public:
  ChunkEncoder(const StoredColumn& column, const ChunkOptions& options)
      : column_(column),
        options_(options),
        values_(make_value_encoder(column)),
        compressor_(options.codec, options.level) {}

  EncodedChunk encode(std::span<const ShreddedColumn> rows) {
    use_dictionary_ = dictionary_pays(rows);
    const std::vector<PageRows> pages = cut_into_pages(rows, options_, !use_dictionary_);
    ChunkLayout& layout = chunk_.layout;
    std::vector<ValueSummary> summaries;
    int64_t first_row = 0;
    for (const PageRows& page : pages) {
      layout.summary.add(summaries.emplace_back(add_data_page(page)));
      layout.data_pages.push_back({static_cast<int32_t>(chunk_.pages.back().size()), first_row});
      first_row += page.rows;
    }
    if (layout.dictionary_coded_pages > 0) add_dictionary_page();

    if (column_.storage == StorageType::Bytes) layout.value_bytes = bytes_of_present_values(rows);
    if (options_.statistics) layout.column_index = encode_column_index(column_, summaries);
    if (options_.bloom_filter && column_.storage != StorageType::Boolean) {
      const int64_t most_distinct = use_dictionary_
                                        ? static_cast<int64_t>(values_->dictionary_size())
                                        : layout.summary.entries - layout.summary.nulls;
      chunk_.bloom_filter = encode_bloom_filter(rows, most_distinct, *options_.bloom_filter);
      if (options_.is_encrypted) chunk_.bloom_filter = as_modules(chunk_.bloom_filter);
      layout.bloom_filter_bytes = std::ssize(chunk_.bloom_filter);
    }
    return std::move(chunk_);
  }

 private:
  bool dictionary_pays(std::span<const ShreddedColumn> rows) {
    if (options_.dictionary_bytes == 0 || column_.storage == StorageType::Boolean) return false;
    const Variety variety = values_->estimate_variety(rows, kThinSample);
    if (variety.values == 0 || variety.dictionary_bytes > options_.dictionary_bytes) return false;
    const double share = variety.distinct / variety.values;
    if (share > kMostDistinctShare) return false;
    if (share < kClearlyFewDistinctShare || variety.values < 8 * kTrialRows) return true;
    // In between, the codec may do as well by itself, so it gets a trial.
    const ShreddedColumn& largest = *std::ranges::max_element(rows, {}, &ShreddedColumn::rows);
    const ShreddedColumn some = largest.slice(0, std::min(largest.rows, kTrialRows));
    const PageRows page = cut_into_pages({&some, 1}, options_, true).front();
    ValueSummary summary;
    char* const start = room(page.plain_bytes);
    const double bytes =
        compressor_.compress({start, values_->write_plain(page, start, summary)}).size();
    const double plain_bits = 8 * bytes / std::max<int64_t>(page.entries - summary.nulls, 1);
    const auto pays = [&](const Variety& sampled, double more_distinct) {
      const double distinct = sampled.distinct * more_distinct;
      return std::ceil(std::log2(distinct)) <= plain_bits * (1 - distinct / sampled.values);
    };
    return pays(variety, 1) &&
           (pays(variety, 2) || pays(values_->estimate_variety(rows, kDenseSample), 1));
  }

  ValueSummary add_data_page(const PageRows& page) {
    const size_t level_bytes = 2 * (4 + max_packed_bytes(page.entries, 8));
    char* const start =
        room(level_bytes + std::max<size_t>(page.plain_bytes, max_packed_bytes(page.entries, 32)));
    char* out = write_levels(page, &ShreddedColumn::repetitions, column_.max_repetition, start);
    out = write_levels(page, &ShreddedColumn::definitions, column_.max_definition, out);

    ValueSummary summary{.entries = page.entries};
    char* end = use_dictionary_
                    ? values_->write_indexes(page, options_.dictionary_bytes, out, summary)
                    : nullptr;
    const bool coded = end != nullptr;
    use_dictionary_ = coded;
    if (coded) {
      ++chunk_.layout.dictionary_coded_pages;
    } else {
      end = values_->write_plain(page, out, summary);
    }
    chunk_.pages.push_back(seal_page(PageKind::Data, {start, end}, page.entries,
                                     coded ? PageEncoding::Dictionary : PageEncoding::Plain));
    return summary;
  }

  void add_dictionary_page() {
    char* const start = room(values_->dictionary_bytes());
    std::string page =
        seal_page(PageKind::Dictionary, {start, values_->write_dictionary(start)},
                  static_cast<int64_t>(values_->dictionary_size()), PageEncoding::Dictionary);
    chunk_.layout.dictionary_bytes = std::ssize(page);
    chunk_.pages.insert(chunk_.pages.begin(), std::move(page));
  }

  /// Levels that a range lacks are all at the maximum.
  char* write_levels(const PageRows& page, const uint8_t* ShreddedColumn::* which, uint8_t maximum,
                     char* out) {
    if (maximum == 0) return out;
    const int bits = std::bit_width(maximum);
    char* const start = out + sizeof(uint32_t);
    char* end = nullptr;
    const auto has_levels = [&](const PageRows::Range& range) { return range.column->*which; };
    if (std::ranges::none_of(page.ranges, has_levels)) {
      end = pack_one_run(maximum, page.entries, bits, start);
    } else {
      levels_.clear();
      for (const PageRows::Range& range : page.ranges) {
        if (const uint8_t* levels = range.column->*which) {
          levels_.insert(levels_.end(), levels + range.begin, levels + range.end);
        } else {
          levels_.insert(levels_.end(), range.end - range.begin, maximum);
        }
      }
      end = pack_runs(levels_, bits, start);
    }
    const auto length = static_cast<uint32_t>(end - start);
    std::memcpy(out, &length, sizeof length);
    return end;
  }

  /// Compresses the body, and puts a header before it.
  std::string seal_page(PageKind kind, std::string_view body, int64_t values,
                        PageEncoding encoding) {
    if (body.size() > kMaxPageBytes) {
      fail(ErrorKind::Invalid, "column '{}' has a row too large to store", column_.path.front());
    }
    const std::string_view compressed = compressor_.compress(body);
    ThriftWriter header;
    header.begin_item().enumerator(1, kind).i32(2, std::ssize(body));
    header.i32(3, compressed.size() + (options_.is_encrypted ? kModuleOverhead : 0));
    // A module's tag takes the place of a checksum.
    if (!options_.is_encrypted) header.i32(4, static_cast<int32_t>(crc32(compressed)));
    header.begin_struct(kind == PageKind::Data ? 5 : 7).i32(1, values).enumerator(2, encoding);
    if (kind == PageKind::Data) {
      header.enumerator(3, PageEncoding::Runs).enumerator(4, PageEncoding::Runs);
    }
    std::string page;
    const auto append = [&](std::string_view part) {
      options_.is_encrypted ? append_open_module(page, part) : void(page += part);
    };
    append(header.end().end().take());
    chunk_.layout.uncompressed_bytes += std::ssize(page) + std::ssize(body);
    append(compressed);
    chunk_.layout.compressed_bytes += std::ssize(page);
    return page;
  }

  char* room(size_t bytes) {
    if (!body_ || bytes > body_capacity_) {
      body_capacity_ = bytes + bytes / 8;
      body_ = allocate_values(body_capacity_);
    }
    return body_.get();
  }

  const StoredColumn& column_;
  const ChunkOptions& options_;
  std::unique_ptr<PageEncoder> values_;
  PageCompressor compressor_;
  bool use_dictionary_ = false;
  EncodedChunk chunk_;
  std::shared_ptr<char> body_;
  size_t body_capacity_ = 0;
  std::vector<uint8_t> levels_;
};

}  // namespace

EncodedChunk encode_chunk(const StoredColumn& column, const ChunkOptions& options,
                          std::span<const ShreddedColumn> rows) {
  return ChunkEncoder(column, options).encode(rows);
}

}  // namespace serac
