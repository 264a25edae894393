#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "storage/descriptor.h"

namespace serac::ingestion {

/// A pipe, or a file that is still being written.
class LiveInput {
 public:
  /// "-" is standard input. If it `follows`, a file never ends.
  LiveInput(const std::string& path, bool follows, std::stop_token stop);

  /// Makes a file end with the last whole line that it has now.
  void end_at_last_line();

  /// Its first whole lines: at least two, and those that follow at once. They are read
  /// again by read().
  const std::string& head();
  /// Waits for bytes, and gives 0 only at the end.
  size_t read(std::span<char> out);

 private:
  /// Nothing if no bytes come for a moment.
  std::optional<size_t> try_read(std::span<char> out);
  void check_is_same_file() const;
  /// A file that is cut short and filled again at once only shows that in its bytes.
  void check_continues(std::string_view next);
  std::string read_at(int64_t offset, int64_t size) const;

  const std::string path_;
  const bool follows_;
  const std::stop_token stop_;
  const Descriptor descriptor_;
  int64_t bytes_read_ = 0;
  int64_t end_ = INT64_MAX;
  /// The last bytes that were read.
  std::string tail_;
  bool has_ended_ = false;
  std::string unread_;
  std::string head_;
};

}  // namespace serac::ingestion
