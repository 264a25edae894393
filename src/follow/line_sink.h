#pragma once

#include <stop_token>
#include <string_view>

#include "follow/sink.h"

namespace serac::following {

/// Lines to a file descriptor, which it does not own.
class LineSink final : public Sink {
 public:
  /// If `awaits_delivery`, confirm() syncs a file, and waits until a pipe has been read.
  LineSink(int descriptor, bool awaits_delivery, std::stop_token stop);

  void send(const Messages& messages) override { write(messages.lines); }
  void confirm() override;
  void check_is_open() override;

 private:
  void write(std::string_view lines);
  bool is_ready(short events, int wait_ms) const;
  bool has_unread_bytes() const;
  [[noreturn]] void fail_to_write(int cause) const;

  const int descriptor_;
  const bool awaits_delivery_;
  const std::stop_token stop_;
  bool is_file_ = false;
  bool is_pipe_ = false;
};

}  // namespace serac::following
