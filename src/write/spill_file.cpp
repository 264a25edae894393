#include "write/spill_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "crypto/aes.h"

namespace serac {
namespace {

/// Followed by the arrays of a ShreddedColumn, each padded to eight bytes. Offsets count from 0.
struct ColumnHeader {
  int32_t columns_left;
  int32_t rows;
  int32_t entries;
  int32_t width;
  int32_t max_definition;
  int16_t repeats;
  int16_t has_definitions;
};

constexpr size_t aligned(size_t bytes) { return (bytes + 7) & ~size_t{7}; }

char* put_bytes(const void* bytes, size_t size, char* out) {
  std::memcpy(out, bytes, size);
  return std::fill_n(out + size, aligned(size) - size, 0);
}

char* put_offsets(const int32_t* offsets, size_t count, char* out) {
  auto* end = std::transform(offsets, offsets + count, reinterpret_cast<int32_t*>(out),
                             [first = offsets[0]](int32_t offset) { return offset - first; });
  return reinterpret_cast<char*>(std::fill_n(end, count % 2, 0));
}

char* put_column(const ShreddedColumn& column, int32_t columns_left, char* out) {
  const int32_t begin = column.first_entry(0);
  const int32_t end = column.first_entry(column.rows);
  const ColumnHeader header{columns_left,
                            column.rows,
                            end - begin,
                            column.width,
                            column.max_definition,
                            column.row_starts != nullptr,
                            column.definitions != nullptr};
  out = put_bytes(&header, sizeof header, out);
  if (header.repeats) {
    out = put_offsets(column.row_starts, column.rows + 1, out);
    out = put_bytes(column.repetitions + begin, header.entries, out);
  }
  if (header.has_definitions) out = put_bytes(column.definitions + begin, header.entries, out);
  if (column.offsets) out = put_offsets(column.offsets + begin, header.entries + 1, out);
  return put_bytes(column.values + column.offset(begin), column.offset(end) - column.offset(begin),
                   out);
}

template <typename T>
const T* next_array(const char*& place, size_t count) {
  return reinterpret_cast<const T*>(std::exchange(place, place + aligned(count * sizeof(T))));
}

ShreddedColumn next_column(const ColumnHeader& header, const char*& place) {
  ShreddedColumn column{.rows = header.rows,
                        .width = header.width,
                        .max_definition = static_cast<uint8_t>(header.max_definition)};
  if (header.repeats) {
    column.row_starts = next_array<int32_t>(place, header.rows + 1);
    column.repetitions = next_array<uint8_t>(place, header.entries);
  }
  if (header.has_definitions) column.definitions = next_array<uint8_t>(place, header.entries);
  if (header.width == 0) column.offsets = next_array<int32_t>(place, header.entries + 1);
  column.values = next_array<char>(place, column.offset(header.entries));
  return column;
}

}  // namespace

SpillFile::~SpillFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

SpillFile::Extent SpillFile::put(std::string_view bytes) {
  std::call_once(opened_, [this] { open(); });
  const Extent extent{end_.fetch_add(std::ssize(bytes)), std::ssize(bytes)};
  constexpr size_t kPieceBytes = 256 << 10;
  const auto encrypted =
      std::make_unique_for_overwrite<char[]>(std::min(bytes.size(), kPieceBytes));
  for (size_t done = 0; done < bytes.size(); done += kPieceBytes) {
    const std::string_view piece = bytes.substr(done, kPieceBytes);
    const int64_t offset = extent.offset + static_cast<int64_t>(done);
    crypto::apply_key_stream(key_, offset, piece, encrypted.get());
    write_at(offset, {encrypted.get(), piece.size()});
  }
  return extent;
}

void SpillFile::write_at(int64_t offset, std::string_view bytes) const {
  for (int64_t done = 0; done < std::ssize(bytes);) {
    const ssize_t count = ::pwrite(descriptor_, &bytes[done], bytes.size() - done, offset + done);
    if (count < 0 && errno != EINTR) fail_with(errno);
    done += std::max<ssize_t>(count, 0);
  }
}

std::string SpillFile::take(Extent extent) {
  std::string bytes(extent.bytes, '\0');
  take(extent, bytes.data());
  return bytes;
}

SpillFile::Extent SpillFile::put_rows(std::span<const ShreddedRows> pieces) {
  // A header, two closing offsets and the padding of five arrays.
  constexpr size_t kMostOverhead = sizeof(ColumnHeader) + 2 * 4 + 5 * 8;
  size_t capacity = 0;
  for (const ShreddedRows& piece : pieces) {
    capacity += piece.bytes() + piece.columns.size() * kMostOverhead;
  }
  const auto memory = allocate_values(capacity);
  char* out = memory.get();
  for (const ShreddedRows& piece : pieces) {
    auto left = static_cast<int32_t>(piece.columns.size());
    for (const ShreddedColumn& column : piece.columns) out = put_column(column, --left, out);
  }
  return put({memory.get(), out});
}

std::vector<ShreddedRows> SpillFile::take_rows(Extent extent) {
  const auto memory = allocate_values(extent.bytes);
  take(extent, memory.get());
  std::vector<ShreddedRows> pieces;
  ShreddedRows piece;
  for (const char* place = memory.get(); place < memory.get() + extent.bytes;) {
    const auto header = load_little_endian<ColumnHeader>(next_array<ColumnHeader>(place, 1));
    piece.columns.emplace_back(next_column(header, place)).values_owner = memory;
    if (header.columns_left == 0) pieces.push_back(std::exchange(piece, {}));
  }
  return pieces;
}

void SpillFile::open() {
  key_ = crypto::random_bytes(16);
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) fail_with(error.value());
  std::string path = folder_ + "/serac-spill-XXXXXX";
  descriptor_ = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0 || ::unlink(path.c_str()) != 0) fail_with(errno);
}

void SpillFile::read(Extent extent, char* out) const {
  for (int64_t done = 0; done < extent.bytes;) {
    const ssize_t count =
        ::pread(descriptor_, out + done, extent.bytes - done, extent.offset + done);
    if (count == 0 || (count < 0 && errno != EINTR)) fail_with(count == 0 ? EIO : errno);
    done += std::max<ssize_t>(count, 0);
  }
  if (extent.bytes == 0) return;
  crypto::apply_key_stream(key_, extent.offset, {out, static_cast<size_t>(extent.bytes)}, out);
}

void SpillFile::discard([[maybe_unused]] Extent extent) const {
#ifdef FALLOC_FL_PUNCH_HOLE
  // Where this fails, the space is only freed later.
  ::fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, extent.offset, extent.bytes);
#endif
}

void SpillFile::take(Extent extent, char* out) {
  constexpr int64_t kWorthFreeing = 256 << 10;
  read(extent, out);
  if (extent.bytes >= kWorthFreeing) discard(extent);
}

void SpillFile::fail_with(int error) const {
  fail(ErrorKind::Io, "cannot spill rows to '{}' (serac.temp-directory): {}", folder_,
       std::generic_category().message(error));
}

}  // namespace serac
