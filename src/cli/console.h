#pragma once

#include <array>
#include <chrono>
#include <mutex>
#include <ostream>
#include <streambuf>
#include <string_view>

#include "serac/session.h"

namespace serac::cli {

/// Standard output and standard error, kept from writing over each other.
class Console : private std::streambuf {
 public:
  Console();

  /// Standard output. A write that fails or is interrupted throws an Error.
  std::ostream& results() { return results_; }
  /// Whether a write failed because the reader had gone.
  bool pipe_closed() const { return pipe_closed_; }

  void notice(std::string_view message);
  /// A line for standard error, which is kept whole however many threads log.
  static void log(std::string_view line);
  /// Follows the results so far, as far as they can be written, and makes results() usable again.
  void error(std::string_view message);
  /// Draws a bar, if standard error is a terminal and nothing was printed lately. Thread-safe.
  void progress(double done);
  /// Erases the bar, and holds the next one back for a moment.
  void end_progress();

  SessionEvents events();

 private:
  int_type overflow(int_type next) override;
  int sync() override;
  void print_line(std::string_view prefix, std::string_view message);

  std::array<char, size_t{64} * 1024> buffer_{};
  std::ostream results_;
  bool pipe_closed_ = false;
  const bool results_on_terminal_;
  const bool draws_progress_;
  std::mutex progress_mutex_;
  std::chrono::steady_clock::time_point next_draw_;
  bool bar_visible_ = false;
};

Console& console();

}  // namespace serac::cli
