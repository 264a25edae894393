#include "datafile/parquet_read/page_reader.h"

#include <arrow/buffer.h>

#include "base/compression.h"
#include "base/error.h"
#include "datafile/parquet_read/codecs.h"

namespace serac::parquet_read {

namespace {

std::string_view take_levels(ByteReader& in, Encoding encoding) {
  if (encoding != Encoding::Runs) corrupt("a page has levels in an obsolete or unknown encoding");
  return in.sized();
}

}  // namespace

PageReader::PageReader(const InputFile& file, const StoredField& field, ChunkScan& scan,
                       bool shares_values, ReadProgress& progress)
    : file_(file),
      field_(field),
      scan_(scan),
      progress_(progress),
      shares_values_(shares_values),
      fetched_(scan.prefetched),
      fetched_offset_(scan.chunk->bytes.offset),
      horizon_(scan.chunk->bytes.end()),
      next_offset_(scan.chunk->bytes.offset) {
  if (scan.chunk->is_locked()) {
    fail(ErrorKind::NoKey, "column '{}' is encrypted, and the table has no key for it", field.name);
  }
  if (field.repetition == 0 && scan.chunk->entries != scan.rows) {
    fail(ErrorKind::Corrupt, "column '{}' has {} values for {} rows", field.name,
         scan.chunk->entries, scan.rows);
  }
}

void PageReader::expect(int64_t end_row, bool all_wanted) {
  all_wanted_ = all_wanted;
  if (scan_.index) horizon_ = (*scan_.index)[page_of(*scan_.index, end_row - 1)].bytes.end();
}

SharedBytes PageReader::read_range(ByteRange range, std::string_view known_start) {
  BufferPtr buffer = allocate_padded(range.size);
  const std::span<char> bytes(bytes_of(buffer), range.size);
  const int64_t known = known_start.copy(bytes.data(), bytes.size());
  file_.read(range.offset + known, bytes.subspan(known));
  progress_.bytes.read += range.size - known;
  scan_.bytes_fetched += range.size - known;
  return {std::move(buffer), {bytes.data(), bytes.size()}};
}

SharedBytes PageReader::fetch(ByteRange range) {
  if (range.end() > scan_.chunk->bytes.end()) corrupt("a page runs past the end of its column");
  const int64_t held = std::ssize(fetched_.bytes);
  const int64_t start = range.offset - fetched_offset_;
  if (start >= 0 && start + range.size <= held) {
    return {fetched_.owner, fetched_.bytes.substr(start, range.size)};
  }
  const bool continues = held > 0 && start >= 0 && start <= held;
  read_ahead_ = all_wanted_ ? scan_.max_read_ahead
                : continues ? std::min(scan_.max_read_ahead, 2 * read_ahead_ + kLikelyHeaderBytes)
                            : 0;
  const int64_t end = std::max(range.end(), std::min(horizon_, range.end() + read_ahead_));
  fetched_ = read_range({range.offset, end - range.offset},
                        continues ? fetched_.bytes.substr(start) : std::string_view());
  fetched_offset_ = range.offset;
  return {fetched_.owner, fetched_.bytes.substr(0, range.size)};
}

PageHeader PageReader::parse_header(std::string_view page, std::optional<size_t> number) const {
  const ColumnChunk& chunk = *scan_.chunk;
  if (chunk.cipher == nullptr) return parse_page_header(page);
  const ModuleId id = number ? chunk.module(ModuleId::Kind::DataPageHeader, *number)
                             : chunk.module(ModuleId::Kind::DictionaryPageHeader);
  const int64_t size = module_size(page);
  PageHeader header = parse_page_header(chunk.cipher->opened(id, page.substr(0, size)));
  header.header_size = size;
  // They would point into the decrypted text, and the module's tag does a checksum's work.
  header.statistics = {};
  header.crc.reset();
  return header;
}

SharedBytes PageReader::body_of(const PageHeader& header, SharedBytes page, size_t number) {
  ByteReader in(page.bytes);
  in.take(header.header_size);
  const std::string_view body = in.take(header.body_size);
  const ColumnChunk& chunk = *scan_.chunk;
  if (chunk.cipher == nullptr) return {std::move(page.owner), body};
  const int64_t size = std::max<int64_t>(std::ssize(body) - int64_t{kModuleOverhead}, 0);
  // Decompressing copies a page, so the next can take its place.
  const bool may_reuse = header.kind == PageHeader::Kind::Data && chunk.codec != PageCodec::None;
  if (may_reuse && (!decrypted_ || decrypted_->size() < size)) decrypted_ = allocate_padded(size);
  BufferPtr buffer = may_reuse ? decrypted_ : allocate_padded(size);
  char* const plain = bytes_of(buffer);
  chunk.cipher->open_into(header.is_data() ? chunk.module(ModuleId::Kind::DataPage, number)
                                           : chunk.module(ModuleId::Kind::DictionaryPage),
                          body, plain);
  return {std::move(buffer), {plain, static_cast<size_t>(size)}};
}

PageHeader PageReader::read_header(int64_t offset) {
  if (const ColumnChunk& chunk = *scan_.chunk; chunk.cipher != nullptr) {
    const int64_t likely = std::min(kLikelyHeaderBytes, chunk.bytes.end() - offset);
    const int64_t size = module_size(fetch({offset, std::max<int64_t>(likely, 1)}).bytes);
    const bool is_dictionary = chunk.has_dictionary && offset == chunk.bytes.offset;
    return parse_header(fetch({offset, size}).bytes,
                        is_dictionary ? std::nullopt : std::optional(pages_passed_));
  }
  return read_page_header(scan_.chunk->bytes.end() - offset, [&](int64_t size) {
    fetch({offset, size});
    return fetched_.bytes.substr(offset - fetched_offset_);
  });
}

void PageReader::note_page(size_t number, bool was_read) {
  const std::lock_guard lock(scan_.pages_mutex);
  if (number >= scan_.was_read.size()) scan_.was_read.resize(number + 1);
  if (was_read && !scan_.was_read[number]) {
    scan_.was_read[number] = true;
    ++progress_.pages.read;
  }
}

Page PageReader::load(int64_t row) {
  return scan_.index ? load_indexed(row) : load_by_walking(row);
}

Page PageReader::load_indexed(int64_t row) {
  const size_t number = page_of(*scan_.index, row);
  const PageLocation& location = (*scan_.index)[number];
  const SharedBytes bytes = fetch(location.bytes);
  const PageHeader header = parse_header(bytes.bytes, number);
  const int64_t end = end_row(*scan_.index, number, scan_.rows);
  if (!header.is_data() || header.entries > scan_.chunk->entries ||
      (field_.repetition == 0 && header.entries != end - location.first_row)) {
    corrupt("a page disagrees with the offset index");
  }
  note_page(number, true);
  Page page = open_page(header, body_of(header, bytes, number));
  page.first_row = location.first_row;
  page.end_row = end;
  return page;
}

Page PageReader::load_by_walking(int64_t row) {
  for (;;) {
    const PageHeader header = read_header(next_offset_);
    const ByteRange range{next_offset_, header.size()};
    next_offset_ = range.end();
    if (header.kind == PageHeader::Kind::Dictionary && !scan_.dictionary_was_cached)
      dictionary_page_ = fetch(range);
    if (!header.is_data()) continue;
    const int64_t first = std::exchange(entries_passed_, entries_passed_ + header.entries);
    if (entries_passed_ > scan_.chunk->entries) {
      corrupt("a column has more values than its footer says");
    }
    const bool is_wanted = header.entries > 0 && (!can_seek() || row < entries_passed_);
    note_page(pages_passed_++, is_wanted);
    if (!is_wanted) continue;
    Page page = open_page(header, body_of(header, fetch(range), pages_passed_ - 1));
    page.first_row = first;
    page.end_row = entries_passed_;
    return page;
  }
}

Page PageReader::load_dictionary() {
  SharedBytes bytes = std::exchange(dictionary_page_, {});
  if (scan_.index) {
    const int64_t start = scan_.chunk->bytes.offset;
    bytes = scan_.prefetched.owner
                ? scan_.prefetched
                : read_range({start, scan_.index->front().bytes.offset - start}, {});
  }
  const PageHeader header = bytes.bytes.empty() ? PageHeader() : parse_header(bytes.bytes, {});
  if (header.kind != PageHeader::Kind::Dictionary ||
      (header.encoding != Encoding::Plain && header.encoding != Encoding::PlainDictionary)) {
    corrupt("a column lacks its dictionary");
  }
  return open_page(header, body_of(header, std::move(bytes), 0));
}

SharedBytes PageReader::decompress(SharedBytes body, int64_t size, bool may_reuse) {
  if (scan_.chunk->codec == PageCodec::None) {
    if (size != std::ssize(body.bytes)) corrupt("a page is not of the size that its header says");
    return body;
  }
  if (size < 0) corrupt("a page header is malformed");
  if (size > most_decompressed(scan_.chunk->codec, std::ssize(body.bytes))) {
    corrupt("a page is too short for the size that its header says");
  }
  if (may_reuse && (!inflated_ || inflated_->size() < size)) inflated_ = allocate_padded(size);
  BufferPtr buffer = may_reuse ? inflated_ : allocate_padded(size);
  const std::span<char> out(bytes_of(buffer), size);
  decompress_page(scan_.chunk->codec, body.bytes, out);
  return {std::move(buffer), {out.data(), out.size()}};
}

Page PageReader::open_page(const PageHeader& header, SharedBytes body) {
  if (header.crc && crc32(body.bytes) != *header.crc) {
    fail(ErrorKind::Corrupt, "a page of column '{}' fails its checksum", field_.name);
  }
  Page page{.entries = static_cast<size_t>(header.entries), .encoding = header.encoding};
  const bool holds_indices =
      header.encoding == Encoding::Dictionary || header.encoding == Encoding::PlainDictionary;
  const bool may_reuse = header.is_data() && (holds_indices || !shares_values_);
  if (header.kind == PageHeader::Kind::DataV2) {
    ByteReader in(body.bytes);
    page.repetitions = in.take(header.repetition_bytes);
    page.definitions = in.take(header.definition_bytes);
    page.values = {std::move(body.owner), in.rest()};
    if (header.is_compressed) {
      const int64_t levels = int64_t{header.repetition_bytes} + header.definition_bytes;
      page.values = decompress(page.values, header.uncompressed_size - levels, may_reuse);
    }
    return page;
  }
  page.values = decompress(std::move(body), header.uncompressed_size, may_reuse);
  if (header.kind == PageHeader::Kind::Data) {
    ByteReader in(page.values.bytes);
    if (field_.repetition > 0) page.repetitions = take_levels(in, header.repetition_encoding);
    if (field_.definition > 0) page.definitions = take_levels(in, header.definition_encoding);
    page.values.bytes = in.rest();
  }
  return page;
}

}  // namespace serac::parquet_read
