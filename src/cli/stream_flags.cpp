#include "cli/stream_flags.h"

#include <charconv>
#include <format>
#include <fstream>

#include "cli/console.h"
#include "cli/report_text.h"
#include "serac/error.h"

namespace serac::cli {
namespace {

std::string_view without_blanks(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

}  // namespace

void KafkaFlags::declare(Command& command) {
  command.pairs({"--kafka", "KEY=VALUE", "A setting of librdkafka; repeatable"}, pairs_);
  command.text({"--kafka-config", "FILE", "Such settings, one on each line"}, file_);
}

Properties KafkaFlags::settings() const {
  Properties settings = pairs_;
  if (file_.empty()) return settings;
  std::ifstream file(file_);
  int number = 0;
  for (std::string text; std::getline(file, text);) {
    if (++number == 1 && text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    const std::string_view line = without_blanks(text);
    if (line.empty() || line.starts_with('#')) continue;
    const size_t equals = line.find('=');
    if (equals == 0 || equals == std::string_view::npos) {
      throw Error(ErrorKind::Invalid,
                  std::format("{}, line {}: expected KEY=VALUE", file_, number));
    }
    const std::string key(without_blanks(line.substr(0, equals)));
    if (!pairs_.contains(key)) settings[key] = without_blanks(line.substr(equals + 1));
  }
  if (!file.eof()) throw Error(ErrorKind::NotFound, std::format("cannot read '{}'", file_));
  return settings;
}

std::chrono::milliseconds parse_duration(std::string_view flag, std::string_view text) {
  if (text == "0" || text == "0s") return {};
  uint32_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error == std::errc() && std::string_view(end, text.end()) == "ms") {
    return std::chrono::milliseconds(count);
  }
  return parse_interval(flag, text);
}

void log_with_time(std::string_view line) {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  Console::log(std::format("{:%FT%T}Z {}", now, printable(line)));
}

}  // namespace serac::cli
