#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "datafile/data_file_reader.h"
#include "datafile/parquet_read/page_header.h"
#include "datafile/parquet_read/page_index.h"

namespace serac::parquet_read {

/// What all readers of one column chunk share. They may be on different threads.
struct ChunkScan {
  const ColumnChunk* chunk = nullptr;
  int64_t rows = 0;
  int64_t max_read_ahead = 0;
  /// Null if it is absent or not needed.
  std::shared_ptr<const OffsetIndex> index;
  /// The whole chunk, if it was fetched together with its neighbours.
  SharedBytes prefetched;
  std::atomic<int64_t> bytes_fetched = 0;

  std::mutex pages_mutex;
  /// For each data page that is known of, whether it was read.
  std::vector<bool> was_read;

  std::mutex dictionary_mutex;
  /// As a compact array, except that booleans take a byte.
  ArrayDataPtr dictionary;
  bool dictionary_was_cached = false;
  /// If set, it is called once the dictionary is decoded.
  std::function<void()> cache_dictionary;
};

/// Decompressed. The levels lie in a buffer that the next page may take over.
struct Page {
  /// Where known: a column in a list needs an offset index for these.
  int64_t first_row = 0;
  int64_t end_row = 0;
  size_t entries = 0;
  Encoding encoding = Encoding::Plain;
  std::string_view repetitions{};
  std::string_view definitions{};
  SharedBytes values{};
};

/// Fetches and decompresses the pages of a chunk, forwards only. It reads further ahead the longer
/// it goes without skipping.
class PageReader {
 public:
  /// Unless `shares_values`, a page's values are overwritten by the next's.
  PageReader(const InputFile& file, const StoredField& field, ChunkScan& scan, bool shares_values,
             ReadProgress& progress);

  /// Whether load() finds the page of a row. If not, it gives each page in turn.
  bool can_seek() const { return scan_.index || field_.repetition == 0; }
  /// Only meaningful without an offset index.
  bool has_more() const { return entries_passed_ < scan_.chunk->entries; }

  /// No row from `end_row` on is wanted soon. With `all_wanted`, every one before it is.
  void expect(int64_t end_row, bool all_wanted);
  Page load(int64_t row);
  Page load_dictionary();

 private:
  SharedBytes fetch(ByteRange range);
  SharedBytes read_range(ByteRange range, std::string_view known_start);
  PageHeader read_header(int64_t offset);
  /// `number` counts the data pages, and is empty for the dictionary.
  PageHeader parse_header(std::string_view page, std::optional<size_t> number) const;
  SharedBytes body_of(const PageHeader& header, SharedBytes page, size_t number);
  Page load_indexed(int64_t row);
  Page load_by_walking(int64_t row);
  Page open_page(const PageHeader& header, SharedBytes body);
  SharedBytes decompress(SharedBytes body, int64_t size, bool may_reuse);
  void note_page(size_t number, bool was_read);

  const InputFile& file_;
  const StoredField& field_;
  ChunkScan& scan_;
  ReadProgress& progress_;
  bool shares_values_;

  SharedBytes fetched_;
  int64_t fetched_offset_;
  int64_t read_ahead_ = 0;
  int64_t horizon_;
  bool all_wanted_ = false;
  BufferPtr inflated_;
  BufferPtr decrypted_;
  /// The header and body, if the walk passed them.
  SharedBytes dictionary_page_;

  int64_t next_offset_;
  size_t pages_passed_ = 0;
  int64_t entries_passed_ = 0;
};

}  // namespace serac::parquet_read
