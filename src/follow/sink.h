#pragma once

#include <cstddef>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "serac/follow.h"

namespace serac::following {

/// Some rows, in order.
struct Messages {
  struct End {
    size_t of_line = 0;
    size_t of_key = 0;
  };

  /// A JSON object and a line feed for each.
  std::string lines;
  std::string keys;
  std::vector<End> ends;
};

/// Where rows go. Not thread-safe.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual void send(const Messages& messages) = 0;
  /// Returns once all that was sent is delivered, so that it need never be sent again.
  virtual void confirm() {}
  /// Throws if nobody will take more rows.
  virtual void check_is_open() {}
};

/// `stop` cancels any wait for the receiver.
std::unique_ptr<Sink> open_sink(const FollowOptions& options, const std::stop_token& stop);

}  // namespace serac::following
