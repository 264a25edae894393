#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "cli/command.h"
#include "serac/properties.h"

// Flags that the commands for streams share.

namespace serac::cli {

/// --kafka KEY=VALUE, over the lines of --kafka-config FILE, which keeps passwords out of `ps`.
class KafkaFlags {
 public:
  void declare(Command& command);
  Properties settings() const;

 private:
  Properties pairs_;
  std::string file_;
};

/// As parse_interval(), but it also takes "500ms" and "0s".
std::chrono::milliseconds parse_duration(std::string_view flag, std::string_view text);

/// A line for standard error, after the time in UTC. Thread-safe.
void log_with_time(std::string_view line);

}  // namespace serac::cli
