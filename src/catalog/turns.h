#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>

#include "catalog/table_state.h"

namespace serac {

/// Lets this process's writers of a table go one after another, in the order that they came.
class LocalTurns {
 public:
  /// As CatalogBackend::take_turn().
  std::shared_ptr<void> take(const TableId& id, const std::stop_token& stop);

 private:
  struct Queues {
    std::mutex mutex;
    /// The first of each has the turn.
    std::map<TableId, std::deque<std::condition_variable_any*>> waiting;
  };
  std::shared_ptr<Queues> queues_ = std::make_shared<Queues>();
};

}  // namespace serac
