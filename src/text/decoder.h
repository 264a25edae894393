#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "serac/text_options.h"

namespace serac::text {

/// Turns a file's bytes into UTF-8, piece by piece, and drops a byte-order mark. Unless it is told
/// the encoding, it knows UTF-16 by the first piece, and tells UTF-8 from Windows-1252 by the first
/// piece that is not ASCII.
class Decoder {
 public:
  explicit Decoder(std::optional<Encoding> encoding) : encoding_(encoding), detects_(!encoding) {}

  /// Appends to `out`. An empty piece ends the file. Throws ErrorKind::Invalid where the bytes are
  /// not text, having appended what came before them.
  void decode(std::string_view piece, std::string& out);

  /// Makes it guess no Windows-1252, and pass on bytes that are not UTF-8 for the caller to refuse.
  void keep_stray_bytes() { keeps_stray_bytes_ = true; }

  bool guessed_windows_1252() const { return detects_ && encoding_ == Encoding::Windows1252; }

 private:
  std::string_view read_start(std::string_view bytes);
  /// These return the number of bytes that they used.
  size_t decode_bytes(std::string_view bytes, bool last, std::string& out);
  size_t decode_utf16(std::string_view bytes, bool last, std::string& out) const;

  std::optional<Encoding> encoding_;
  bool detects_;
  bool keeps_stray_bytes_ = false;
  bool started_ = false;
  /// The start of a character that the last piece cut.
  std::string carried_;
};

void append_utf8(std::string& out, char32_t code_point);

/// In lower case, for the Latin, Greek and Cyrillic alphabets. The text must be UTF-8.
std::string fold_case(std::string_view text);

}  // namespace serac::text
