#include "base/lexer.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace serac {
namespace {

using Kind = Token::Kind;

bool starts_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0;
}
bool continues_word(char c) { return starts_word(c) || is_digit(c) || c == '$'; }

class Scanner {
 public:
  explicit Scanner(std::string_view source) : source_(source) {}

  Token next() {
    const bool comments_closed = skip_space_and_comments();
    Token token{.begin = position_};
    token.kind = comments_closed ? scan(token.text) : Kind::Unfinished;
    if (token.kind == Kind::Unfinished) position_ = source_.size();
    token.end = position_;
    return token;
  }

 private:
  char at(size_t ahead) const {
    return position_ + ahead < source_.size() ? source_[position_ + ahead] : '\0';
  }
  std::string_view rest() const { return source_.substr(position_); }

  /// Stops at a comment that is never closed, and returns false.
  bool skip_space_and_comments() {
    while (true) {
      if (std::string_view(" \t\r\n\f\v").contains(at(0))) {
        ++position_;
      } else if (rest().starts_with("--")) {
        position_ = std::min(source_.find_first_of("\r\n", position_), source_.size());
      } else if (!rest().starts_with("/*")) {
        return true;
      } else if (!skip_block_comment()) {
        return false;
      }
    }
  }

  bool skip_block_comment() {
    size_t depth = 0;
    for (size_t i = position_; i + 1 < source_.size();) {
      const std::string_view pair = source_.substr(i, 2);
      i += pair == "/*" || pair == "*/" ? 2 : 1;
      if (pair == "/*") ++depth;
      if (pair == "*/" && --depth == 0) {
        position_ = i;
        return true;
      }
    }
    return false;
  }

  Kind scan(std::string& text) {
    if (position_ == source_.size()) return Kind::End;
    const char first = at(0);
    if (first == '"' || first == '`') return scan_quoted(Kind::QuotedName, false, text);
    if (first == '\'') return scan_quoted(Kind::String, false, text);
    if ((first == 'e' || first == 'E') && at(1) == '\'') {
      ++position_;
      return scan_quoted(Kind::String, true, text);
    }
    if (const size_t length = dollar_tag_length()) return scan_dollar_quoted(length, text);

    Kind kind = Kind::Symbol;
    size_t length = 1;
    if (starts_word(first)) {
      kind = Kind::Word;
      while (continues_word(at(length))) ++length;
    } else if (is_digit(first) || (first == '.' && is_digit(at(1)))) {
      kind = Kind::Number;
      length = number_length();
    } else {
      for (const std::string_view pair : {"<=", ">=", "<>", "!=", "==", "::", "=>"}) {
        if (rest().starts_with(pair)) length = 2;
      }
    }
    text = rest().substr(0, length);
    position_ += length;
    return kind;
  }

  size_t number_length() const {
    const auto after_digits = [&](size_t i) {
      while (is_digit(at(i))) ++i;
      return i;
    };
    size_t length = after_digits(0);
    if (at(length) == '.') length = after_digits(length + 1);
    if (at(length) == 'e' || at(length) == 'E') {
      const size_t exponent = length + (at(length + 1) == '+' || at(length + 1) == '-' ? 2 : 1);
      if (is_digit(at(exponent))) length = after_digits(exponent);
    }
    return length;
  }

  Kind scan_quoted(Kind kind, bool backslash_escapes, std::string& text) {
    const char quote = source_[position_++];
    while (position_ < source_.size()) {
      char c = source_[position_++];
      if (c == quote) {
        if (at(0) != quote) return kind;
        ++position_;
      } else if (c == '\\' && backslash_escapes && position_ < source_.size()) {
        c = source_[position_++];
        const size_t control = std::string_view("bfnrt").find(c);
        if (control != std::string_view::npos) c = "\b\f\n\r\t"[control];
      }
      text += c;
    }
    return Kind::Unfinished;
  }

  size_t dollar_tag_length() const {
    if (at(0) != '$' || is_digit(at(1))) return 0;
    size_t length = 1;
    while (starts_word(at(length)) || is_digit(at(length))) ++length;
    return at(length) == '$' ? length + 1 : 0;
  }

  Kind scan_dollar_quoted(size_t tag_length, std::string& text) {
    const size_t close = rest().find(rest().substr(0, tag_length), tag_length);
    if (close == std::string_view::npos) return Kind::Unfinished;
    text = rest().substr(tag_length, close - tag_length);
    position_ += close + tag_length;
    return Kind::String;
  }

  std::string_view source_;
  size_t position_ = 0;
};

}  // namespace

bool Token::is(std::string_view word_or_symbol) const {
  return (kind == Kind::Word || kind == Kind::Symbol) && equals_ignoring_case(text, word_or_symbol);
}

std::vector<Token> tokenize(std::string_view source) {
  Scanner scanner(source);
  std::vector<Token> tokens;
  do {
    tokens.push_back(scanner.next());
  } while (tokens.back().kind != Kind::End);
  return tokens;
}

Tokens::Tokens(std::string_view source) : source_(source), tokens_(tokenize(source)) {}

const Token& Tokens::peek(size_t ahead) const {
  return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

const Token& Tokens::next() {
  const Token& token = peek();
  if (!at_end()) ++position_;
  return token;
}

bool Tokens::accept(std::string_view words) {
  size_t count = 0;
  while (!words.empty()) {
    const std::string_view word = words.substr(0, words.find(' '));
    if (!peek(count++).is(word)) return false;
    words.remove_prefix(std::min(word.size() + 1, words.size()));
  }
  position_ += count;
  return true;
}

void Tokens::expect(std::string_view words) {
  if (!accept(words)) fail_expecting(std::format("'{}'", words));
}

void Tokens::expect_end() const {
  if (!at_end()) fail_expecting("the end");
}

std::string Tokens::name() {
  const bool is_name = peek().kind == Kind::Word || peek().kind == Kind::QuotedName;
  if (!is_name || peek().text.empty()) fail_expecting("a name");
  return next().text;
}

std::vector<std::string> Tokens::dotted_name() {
  std::vector<std::string> parts{name()};
  while (accept(".")) parts.push_back(name());
  return parts;
}

std::string Tokens::string() {
  if (peek().kind != Kind::String) fail_expecting("text in single quotes");
  return next().text;
}

int64_t Tokens::integer() {
  const std::string sign = accept("-") ? "-" : "";
  const auto value = parse_integer(sign + peek().text);
  if (peek().kind != Kind::Number || !value) fail_expecting("a whole number");
  next();
  return *value;
}

std::string_view Tokens::source_since(const Token& first) const {
  const size_t end = position_ == 0 ? 0 : tokens_[position_ - 1].end;
  return source_.substr(first.begin, std::max(end, first.begin) - first.begin);
}

void Tokens::fail_expecting(std::string_view what) const {
  constexpr size_t kShown = 40;
  if (at_end()) {
    const size_t start = tokens_[position_ - std::min<size_t>(position_, 6)].begin;
    fail(ErrorKind::Invalid, "expected {} after \"{}\"", what,
         first_code_points(trim(source_.substr(start)), 2 * kShown));
  }
  const std::string_view place = first_code_points(source_.substr(peek().begin), kShown);
  if (peek().kind == Kind::Unfinished) {
    fail(ErrorKind::Invalid, "a quote or comment is never closed at \"{}\"", place);
  }
  fail(ErrorKind::Invalid, "expected {} at \"{}\"", what, trim(place));
}

std::string quote_name_if_needed(std::string_view name) {
  if (!name.empty() && starts_word(name[0]) && std::ranges::all_of(name, continues_word)) {
    return std::string(name);
  }
  return '"' + join(split(name, '"'), "\"\"") + '"';
}

std::string dotted_name(std::span<const std::string> parts) {
  std::vector<std::string> quoted;
  for (const std::string& part : parts) quoted.push_back(quote_name_if_needed(part));
  return join(quoted, ".");
}

}  // namespace serac
