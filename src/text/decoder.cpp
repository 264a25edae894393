#include "text/decoder.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/bytes.h"
#include "base/error.h"

namespace serac::text {
namespace {

using namespace std::string_view_literals;

constexpr size_t kInspectedBytes = 4096;

/// What the bytes 0x80 to 0x9F stand for. The rest of Windows-1252 is Latin-1.
constexpr std::array<char16_t, 32> kWindows1252 = {
    0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
    0x2039, 0x0152, 0x008D, 0x017D, 0x008F, 0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
    0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};

size_t skip_ascii(std::string_view bytes, size_t at) {
  constexpr uint64_t kHighBits = 0x8080808080808080;
  while (at + 8 <= bytes.size() && (load_little_endian<uint64_t>(&bytes[at]) & kHighBits) == 0) {
    at += 8;
  }
  while (at < bytes.size() && static_cast<uint8_t>(bytes[at]) < 0x80) ++at;
  return at;
}

size_t announced_length(uint8_t lead) {
  if (lead < 0xC2 || lead > 0xF4) return 0;
  return lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
}

/// The length of the UTF-8 sequence of several bytes at the start, or 0 if there is none.
size_t sequence_length(std::string_view bytes) {
  const auto lead = static_cast<uint8_t>(bytes[0]);
  const size_t length = announced_length(lead);
  if (length == 0 || length > bytes.size()) return 0;
  for (size_t at = 1; at < length; ++at) {
    if ((bytes[at] & 0xC0) != 0x80) return 0;
  }
  const auto second = static_cast<uint8_t>(bytes[1]);
  const bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
  const bool beyond = (lead == 0xED && second > 0x9F) || (lead == 0xF4 && second > 0x8F);
  return overlong || beyond ? 0 : length;
}

std::string_view without_cut_sequence(std::string_view bytes) {
  for (size_t back = 1; back <= std::min<size_t>(3, bytes.size()); ++back) {
    const auto byte = static_cast<uint8_t>(bytes[bytes.size() - back]);
    if (announced_length(byte) > back) return bytes.substr(0, bytes.size() - back);
    if ((byte & 0xC0) != 0x80) break;
  }
  return bytes;
}

struct Census {
  size_t sequences = 0;
  size_t stray_bytes = 0;
  size_t first_sequence = std::string_view::npos;
  size_t first_stray = std::string_view::npos;
};

Census count_utf8(std::string_view bytes) {
  Census census;
  for (size_t at = skip_ascii(bytes, 0); at < bytes.size(); at = skip_ascii(bytes, at)) {
    const size_t length = sequence_length(bytes.substr(at));
    if (length > 0 && census.sequences++ == 0) census.first_sequence = at;
    if (length == 0 && census.stray_bytes++ == 0) census.first_stray = at;
    at += std::max<size_t>(length, 1);
  }
  return census;
}

/// Western languages put an accent here and there; other scripts fill whole words with high bytes.
bool looks_western(std::string_view bytes) {
  constexpr size_t kWordLength = 4;
  size_t high = 0;
  size_t in_words = 0;
  for (size_t at = skip_ascii(bytes, 0); at < bytes.size(); at = skip_ascii(bytes, at)) {
    const size_t start = at;
    while (at < bytes.size() && static_cast<uint8_t>(bytes[at]) >= 0x80) ++at;
    high += at - start;
    if (at - start >= kWordLength) in_words += at - start;
  }
  return in_words * 2 <= high;
}

void append_windows_1252(std::string_view bytes, std::string& out) {
  for (size_t at = 0; at < bytes.size(); ++at) {
    const size_t high = skip_ascii(bytes, at);
    out += bytes.substr(at, high - at);
    if (high == bytes.size()) return;
    const auto byte = static_cast<uint8_t>(bytes[high]);
    append_utf8(out, byte < 0xA0 ? kWindows1252[byte - 0x80] : byte);
    at = high;
  }
}

/// Without a byte-order mark, UTF-16 shows in the zero half of each delimiter, digit and line end.
std::optional<Encoding> utf16_by_zeros(std::string_view start) {
  std::array<size_t, 2> zeros{};
  for (size_t at = 0; at < start.size(); ++at) zeros[at % 2] += start[at] == '\0' ? 1 : 0;
  if (zeros[1] * 5 > start.size() && zeros[0] * 10 < zeros[1]) return Encoding::Utf16Le;
  if (zeros[0] * 5 > start.size() && zeros[1] * 10 < zeros[0]) return Encoding::Utf16Be;
  return std::nullopt;
}

void refuse_binary(std::string_view start) {
  if (start.starts_with("PK\3\4") || start.starts_with("\xD0\xCF\x11\xE0")) {
    fail(ErrorKind::Invalid, "this is a workbook or a zip archive: save or unpack it as CSV");
  }
  const size_t controls = std::ranges::count_if(
      start, [](uint8_t byte) { return byte < ' ' && byte != 0 && (byte < '\t' || byte > '\r'); });
  const size_t zeros = std::ranges::count(start, '\0');
  const bool not_utf8 = count_utf8(without_cut_sequence(start)).stray_bytes > 0;
  if ((not_utf8 && (controls + zeros) * 25 > start.size()) || zeros * 2 > start.size()) {
    fail(ErrorKind::Invalid, "this is not Parquet, CSV or JSON, nor such text in gzip or zstd");
  }
}

char32_t lower_case(char32_t letter) {
  const auto within = [letter](char32_t first, char32_t last) {
    return letter >= first && letter <= last;
  };
  if (within('A', 'Z') || (within(0xC0, 0xDE) && letter != 0xD7)) return letter + 0x20;
  if (within(0x100, 0x12F) || within(0x132, 0x137) || within(0x14A, 0x177)) return letter | 1U;
  if (within(0x139, 0x148) || within(0x179, 0x17E)) return letter + letter % 2;
  if (within(0x391, 0x3A9) || within(0x410, 0x42F)) return letter + 0x20;
  return within(0x400, 0x40F) ? letter + 0x50 : letter;
}

}  // namespace

void Decoder::decode(std::string_view piece, std::string& out) {
  const bool last = piece.empty();
  if (!started_) piece = read_start(piece);
  started_ = true;
  if (!carried_.empty()) piece = carried_.append(piece);
  const bool wide = encoding_ == Encoding::Utf16Le || encoding_ == Encoding::Utf16Be;
  const size_t used = wide ? decode_utf16(piece, last, out) : decode_bytes(piece, last, out);
  carried_ = std::string(piece.substr(used));
}

std::string_view Decoder::read_start(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) {
    fail(ErrorKind::Invalid, "UTF-32 is not supported: convert the file to UTF-8");
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) {
    if (encoding_ != Encoding::Windows1252) encoding_ = Encoding::Utf8;
    return bytes.substr(3);
  }
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    encoding_ = bytes[0] == '\xFF' ? Encoding::Utf16Le : Encoding::Utf16Be;
    return bytes.substr(2);
  }
  if (!encoding_) encoding_ = utf16_by_zeros(bytes.substr(0, kInspectedBytes));
  if (!encoding_) refuse_binary(bytes.substr(0, kInspectedBytes));
  return bytes;
}

size_t Decoder::decode_bytes(std::string_view bytes, bool last, std::string& out) {
  if (keeps_stray_bytes_ && encoding_ != Encoding::Windows1252) {
    out += bytes;
    return bytes.size();
  }
  if (!last) bytes = without_cut_sequence(bytes);
  const Census census = count_utf8(bytes);
  if (!encoding_ && census.sequences + census.stray_bytes > 0) {
    // Windows-1252 makes a UTF-8 sequence only by rare chance.
    encoding_ = census.stray_bytes > census.sequences * 4 ? Encoding::Windows1252 : Encoding::Utf8;
    if (census.stray_bytes > census.sequences && !looks_western(bytes)) {
      out += bytes.substr(0, census.first_stray);
      fail(ErrorKind::Invalid,
           "the text is not UTF-8, and does not look like Windows-1252: convert it to UTF-8, or "
           "pass --encoding windows-1252");
    }
  }
  if (encoding_ != Encoding::Windows1252) {
    out += bytes.substr(0, census.first_stray);
    if (census.stray_bytes == 0) return bytes.size();
    fail(ErrorKind::Invalid,
         "the byte 0x{:02X} is not UTF-8: mend it, or pass --encoding windows-1252 if the whole "
         "file is in that encoding",
         static_cast<uint8_t>(bytes[census.first_stray]));
  }
  if (detects_ && census.sequences > census.stray_bytes) {
    append_windows_1252(bytes.substr(0, census.first_sequence), out);
    fail(ErrorKind::Invalid,
         "the text here is UTF-8, but earlier lines are not: mend them, or pass --encoding "
         "windows-1252 if the whole file is in that encoding");
  }
  append_windows_1252(bytes, out);
  return bytes.size();
}

size_t Decoder::decode_utf16(std::string_view bytes, bool last, std::string& out) const {
  const auto unit = [&](size_t at) -> char32_t {
    return encoding_ == Encoding::Utf16Le ? load_little_endian<uint16_t>(&bytes[at])
                                          : load_big_endian<uint16_t>(&bytes[at]);
  };
  size_t at = 0;
  for (; at + 2 <= bytes.size(); at += 2) {
    char32_t code_point = unit(at);
    if (code_point >= 0xD800 && code_point <= 0xDFFF) {
      if (at + 4 > bytes.size()) break;
      at += 2;
      if (code_point > 0xDBFF || (unit(at) & 0xFC00) != 0xDC00) {
        fail(ErrorKind::Invalid, "the UTF-16 text holds half a character");
      }
      code_point = 0x10000 + ((code_point & 0x3FF) << 10) + (unit(at) & 0x3FF);
    }
    append_utf8(out, code_point);
  }
  if (last && at < bytes.size()) {
    fail(ErrorKind::Invalid, "the UTF-16 text ends in the middle of a character");
  }
  return at;
}

void append_utf8(std::string& out, char32_t code_point) {
  if (code_point < 0x80) {
    out += static_cast<char>(code_point);
    return;
  }
  const int following = code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  out += static_cast<char>((0xFF80U >> following) | (code_point >> (6 * following)));
  for (int shift = 6 * (following - 1); shift >= 0; shift -= 6) {
    out += static_cast<char>(0x80 | ((code_point >> shift) & 0x3F));
  }
}

std::string fold_case(std::string_view text) {
  std::string folded;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<uint8_t>(text[at]);
    if (byte < 0x80) {
      append_utf8(folded, lower_case(byte));
    } else if (sequence_length(text.substr(at)) == 2) {
      append_utf8(folded, lower_case(((byte & 0x1F) << 6) | (text[++at] & 0x3F)));
    } else {
      folded += text[at];
    }
  }
  return folded;
}

}  // namespace serac::text
