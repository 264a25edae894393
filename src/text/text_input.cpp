#include "text/text_input.h"

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>

#include <algorithm>

#include "base/cancellation.h"
#include "base/error.h"
#include "datafile/arrow_status.h"
#include "text/input_limits.h"

namespace serac::text {
namespace {

constexpr int64_t kPieceBytes = int64_t{256} * 1024;
constexpr std::string_view kNoBreakSpace = "\u00A0";

bool is_space(char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; }

arrow::util::Codec* codec_of(std::string_view start) {
  static const auto gzip = unwrap(arrow::util::Codec::Create(arrow::Compression::GZIP));
  static const auto zstd = unwrap(arrow::util::Codec::Create(arrow::Compression::ZSTD));
  if (start.starts_with("\x1F\x8B")) return gzip.get();
  return start.starts_with("\x28\xB5\x2F\xFD") ? zstd.get() : nullptr;
}

}  // namespace

TextInput::TextInput(const SourceFile& file, std::optional<Encoding> encoding, std::stop_token stop)
    : name_(file.name()), stop_(std::move(stop)), decoder_(encoding) {
  const auto stored = file.open();
  inflated_ = stored_ = unwrap(arrow::io::RandomAccessFile::GetStream(stored, 0, file.size()));
  arrow::util::Codec* codec = codec_of(std::string_view(*unwrap(stored->ReadAt(0, 4))));
  if (codec != nullptr) inflated_ = unwrap(arrow::io::CompressedInputStream::Make(codec, stored_));
  piece_.resize(codec != nullptr ? kPieceBytes : std::min(kPieceBytes, file.size() + 1));
}

TextInput::TextInput(std::string name, Read read, std::optional<Encoding> encoding)
    : name_(std::move(name)), read_(std::move(read)), decoder_(encoding), piece_(kPieceBytes, 0) {}

TextInput::~TextInput() = default;

size_t TextInput::read_piece() {
  if (read_) return read_(piece_);
  const arrow::Result<int64_t> size = inflated_->Read(std::ssize(piece_), piece_.data());
  if (!size.ok() && inflated_ != stored_) {
    fail(ErrorKind::Corrupt, "'{}' is truncated or damaged: {}", name_, size.status().message());
  }
  if (!size.ok()) fail(ErrorKind::Io, "cannot read '{}': {}", name_, size.status().message());
  return *size;
}

void TextInput::extend() {
  throw_if_stopped(stop_);
  if (pending().size() > kMaxRecordBytes) fail_at(0, too_long_message());
  buffer_.erase(0, consumed_);
  consumed_ = 0;
  const size_t size = read_piece();
  ended_ = size == 0;
  try {
    decoder_.decode(std::string_view(piece_).substr(0, size), buffer_);
  } catch (const Error& error) {
    fail_at(buffer_.size(), error.what());
  }
}

int64_t TextInput::bytes_read() const { return unwrap(stored_->Tell()); }

void TextInput::fail_at(size_t offset, std::string_view problem) const {
  fail(ErrorKind::Invalid, "{}: {}",
       place(name_, line_ + count_line_ends(pending().substr(0, offset))), problem);
}

bool is_compressed(std::string_view start) { return codec_of(start) != nullptr; }

int64_t count_line_ends(std::string_view text) {
  int64_t count = std::ranges::count(text, '\n');
  for (size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1)) {
    if (!text.substr(at + 1).starts_with('\n')) ++count;
  }
  return count;
}

std::string_view strip_spaces(std::string_view text) {
  while (!text.empty() && (is_space(text.front()) || text.starts_with(kNoBreakSpace))) {
    text.remove_prefix(is_space(text.front()) ? 1 : kNoBreakSpace.size());
  }
  while (!text.empty() && (is_space(text.back()) || text.ends_with(kNoBreakSpace))) {
    text.remove_suffix(is_space(text.back()) ? 1 : kNoBreakSpace.size());
  }
  return text;
}

std::string too_long_message() {
  return std::format(
      "the record that starts here is over the limit of {} MB, or a quote or bracket in it is "
      "never closed",
      kMaxRecordBytes / 1'000'000);
}

}  // namespace serac::text
