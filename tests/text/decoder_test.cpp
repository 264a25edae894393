#include "text/decoder.h"

#include <gtest/gtest.h>

#include "support/errors.h"

namespace serac::text {
namespace {

std::string decode(const std::vector<std::string>& pieces, std::optional<Encoding> encoding = {}) {
  Decoder decoder(encoding);
  std::string text;
  for (const std::string& piece : pieces) decoder.decode(piece, text);
  decoder.decode("", text);
  return text;
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(Decoder, GivesTheSameTextWhereverThePiecesAreCut) {
  const std::string text = "id,name\n1,Zoë 東京 😀\n";
  const std::u16string wide = u"id,name\n1,Zoë 東京 😀\n";
  for (const std::string& bytes :
       {text, "\xEF\xBB\xBF" + text, utf16(u"\uFEFF" + wide, false), utf16(u"\uFEFF" + wide, true),
        utf16(wide, false), utf16(wide, true)}) {
    for (size_t cut = 4; cut < bytes.size(); ++cut) {
      EXPECT_EQ(decode({bytes.substr(0, cut), bytes.substr(cut)}), text) << cut;
    }
  }
}

TEST(Decoder, FindsWindows1252HoweverLateItShows) {
  EXPECT_EQ(decode({"plain\n", "still plain\n", "caf\xE9", " \x80 \x9F"}),
            "plain\nstill plain\ncafé € Ÿ");
  EXPECT_EQ(decode({"caf\xE9"}), "café");
}

TEST(Decoder, RefusesMixedEncodings) {
  EXPECT_FAILS(decode({"café\n", "caf\xE9\n"}), Invalid, "0xE9 is not UTF-8");
  EXPECT_FAILS(decode({"café caf\xE9\n"}), Invalid, "--encoding windows-1252");
  EXPECT_FAILS(decode({"caf\xE9\n", "café\n"}), Invalid, "earlier lines are not");
  EXPECT_EQ(decode({"caf\xE9\n", "café\n"}, Encoding::Windows1252), "café\ncafÃ©\n");
}

TEST(Decoder, RefusesWhatIsNoUtf8) {
  for (const char* bytes : {"\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82"}) {
    EXPECT_FAILS(decode({bytes}, Encoding::Utf8), Invalid, "is not UTF-8");
  }
}

TEST(Decoder, RefusesOtherEncodingsAndFormats) {
  EXPECT_FAILS(decode({"name\n\xCC\xEE\xF1\xEA\xE2\xE0\n"}), Invalid, "does not look like");
  EXPECT_FAILS(decode({std::string("\xFF\xFE\0\0a\0\0\0", 8)}), Invalid, "UTF-32");
  EXPECT_FAILS(decode({"PK\3\4"}), Invalid, "workbook");
  EXPECT_FAILS(decode({utf16(u"\uFEFFab", false) + "c"}), Invalid, "middle of a character");
  EXPECT_FAILS(decode({utf16(u"\uFEFF\xD800xy", false)}), Invalid, "half a character");
}

TEST(Decoder, FoldsLetterCase) {
  EXPECT_EQ(fold_case("GRÖßE ŁÓDŹ ЦЕНА 東×"), "größe łódź цена 東×");
}

}  // namespace
}  // namespace serac::text
