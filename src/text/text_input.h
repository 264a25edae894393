#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "text/decoder.h"
#include "text/source_file.h"

namespace serac::text {

/// A window that moves over a file's text, inflated and in UTF-8, and counts its lines.
class TextInput {
 public:
  TextInput(const SourceFile& file, std::optional<Encoding> encoding, std::stop_token stop);
  /// For a stream that is not compressed. `read` waits for bytes, and gives 0 only at the end.
  using Read = std::function<size_t(std::span<char>)>;
  TextInput(std::string name, Read read, std::optional<Encoding> encoding);
  ~TextInput();

  /// As Decoder's.
  void keep_stray_bytes() { decoder_.keep_stray_bytes(); }

  /// What was read but not yet consumed. Valid until extend().
  std::string_view pending() const { return std::string_view(buffer_).substr(consumed_); }
  /// Whether the file ends where pending() does.
  bool ended() const { return ended_; }
  /// Makes pending() longer, or ended() true. Throws if it is longer than a record may be.
  void extend();
  void consume(size_t bytes, int64_t lines) {
    consumed_ += bytes;
    line_ += lines;
  }

  /// The line on which pending() starts, from 1.
  int64_t line() const { return line_; }
  const std::string& name() const { return name_; }
  /// Of the file as it is stored.
  int64_t bytes_read() const;
  bool guessed_windows_1252() const { return decoder_.guessed_windows_1252(); }

  /// Throws ErrorKind::Invalid, naming the line that holds this offset in pending().
  [[noreturn]] void fail_at(size_t offset, std::string_view problem) const;

 private:
  size_t read_piece();

  std::string name_;
  Read read_;
  std::stop_token stop_;
  std::shared_ptr<arrow::io::InputStream> stored_;
  std::shared_ptr<arrow::io::InputStream> inflated_;
  Decoder decoder_;
  std::string piece_;
  std::string buffer_;
  size_t consumed_ = 0;
  int64_t line_ = 1;
  bool ended_ = false;
};

/// Whether a file that starts so is in gzip or zstd.
bool is_compressed(std::string_view start);

/// LF, CRLF and a lone CR are one each.
int64_t count_line_ends(std::string_view text);

/// Without the spaces, tabs, line ends and no-break spaces around it.
std::string_view strip_spaces(std::string_view text);

std::string too_long_message();

}  // namespace serac::text
