#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cli/command.h"
#include "serac/health.h"

// What the reports of inspect, maintain and verify are made of.

namespace serac::cli {

/// "512 B", "1.5 MiB"
std::string size_text(int64_t bytes);
/// "1 file", "1,200 files"
std::string count_text(int64_t count, std::string_view noun);
/// With a question mark for each control character, so that a name cannot steer the terminal.
std::string printable(std::string_view text);

/// One object on one line.
class JsonLine {
 public:
  explicit JsonLine(std::string_view type) { text("type", type); }

  JsonLine& text(std::string_view key, std::string_view value);
  JsonLine& number(std::string_view key, int64_t value);
  JsonLine& fraction(std::string_view key, double value);
  JsonLine& boolean(std::string_view key, bool value);
  JsonLine& totals(const FileTotals& totals);
  JsonLine& finding(const Finding& finding);
  void print() const;

 private:
  JsonLine& raw(std::string_view key, std::string_view json);
  std::string members_;
};

/// Declares --format. The value is true for jsonl.
void declare_format(Command& command, std::optional<bool>& is_jsonl);

}  // namespace serac::cli
