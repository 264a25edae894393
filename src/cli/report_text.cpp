#include "cli/report_text.h"

#include <algorithm>
#include <array>
#include <format>

#include "cli/console.h"

namespace serac::cli {
namespace {

bool is_control(char byte) { return static_cast<unsigned char>(byte) < 0x20 || byte == 0x7f; }

}  // namespace

std::string size_text(int64_t bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  const bool is_whole = amount >= 100 || amount == static_cast<int>(amount);
  return std::format("{:.{}f} {}", amount, is_whole ? 0 : 1, kUnits.at(unit));
}

std::string count_text(int64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (auto place = std::ssize(digits) - 3; place > 0; place -= 3) digits.insert(place, ",");
  return std::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(safe, is_control, '?');
  return safe;
}

JsonLine& JsonLine::raw(std::string_view key, std::string_view json) {
  members_ += std::format("{}\"{}\":{}", members_.empty() ? "" : ",", key, json);
  return *this;
}

JsonLine& JsonLine::text(std::string_view key, std::string_view value) {
  std::string json = "\"";
  for (const char byte : value) {
    if (byte == '"' || byte == '\\') json += '\\';
    json += is_control(byte) ? std::format("\\u{:04x}", int{byte}) : std::string(1, byte);
  }
  return raw(key, json + '"');
}

JsonLine& JsonLine::number(std::string_view key, int64_t value) {
  return raw(key, std::to_string(value));
}

JsonLine& JsonLine::fraction(std::string_view key, double value) {
  return raw(key, std::format("{:.6g}", value));
}

JsonLine& JsonLine::boolean(std::string_view key, bool value) {
  return raw(key, value ? "true" : "false");
}

JsonLine& JsonLine::totals(const FileTotals& totals) {
  return number("files", totals.files).number("bytes", totals.bytes).number("rows", totals.rows);
}

JsonLine& JsonLine::finding(const Finding& finding) {
  text("kind", finding.kind).text("message", finding.message);
  return text("statement", finding.statement).boolean("automatic", finding.is_automatic);
}

void JsonLine::print() const { console().results() << '{' << members_ << "}\n"; }

void declare_format(Command& command, std::optional<bool>& is_jsonl) {
  command.choice("--format", "For people or for scripts [text]", {{"text", false}, {"jsonl", true}},
                 is_jsonl);
}

}  // namespace serac::cli
