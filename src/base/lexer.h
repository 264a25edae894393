#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace serac {

struct Token {
  enum class Kind : uint8_t {
    Word,
    QuotedName,  // "name" or `name`
    String,      // 'text', E'text' or $tag$text$tag$
    Number,
    Symbol,      // one character, or one of <= >= <> != == :: =>
    Unfinished,  // a quote or comment that is never closed; always the last before End
    End,
  };
  Kind kind = Kind::End;
  /// Without its quotes and escapes.
  std::string text;
  /// Its place in the source.
  size_t begin = 0;
  size_t end = 0;

  /// Whether this is the given keyword, in any letter case, or the given symbol.
  bool is(std::string_view word_or_symbol) const;
};

/// Splits SQL by DuckDB's rules, dropping comments. The last token is End. Never throws.
std::vector<Token> tokenize(std::string_view source);

/// A cursor over tokens, for recursive descent. Errors are ErrorKind::Invalid and quote the place.
class Tokens {
 public:
  /// `source` must outlive this.
  explicit Tokens(std::string_view source);

  const Token& peek(size_t ahead = 0) const;
  const Token& next();
  bool at_end() const { return peek().kind == Token::Kind::End; }

  /// Consumes a run of keywords or symbols, given with spaces between them, if all are next.
  bool accept(std::string_view words);
  void expect(std::string_view words);
  void expect_end() const;
  std::string name();
  /// name(.name)*
  std::vector<std::string> dotted_name();
  std::string string();
  /// With an optional minus sign.
  int64_t integer();

  /// The source from the start of `first` to the end of the last token consumed.
  std::string_view source_since(const Token& first) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  std::string_view source_;
  std::vector<Token> tokens_;
  size_t position_ = 0;
};

/// In double quotes, unless it is a plain word. Keywords are not quoted, so this is for display
/// and for Serac's own parsers.
std::string quote_name_if_needed(std::string_view name);
std::string dotted_name(std::span<const std::string> parts);

}  // namespace serac
