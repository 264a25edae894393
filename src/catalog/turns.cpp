#include "catalog/turns.h"

#include "base/cancellation.h"
#include "catalog/sql/writer_queue.h"

namespace serac {

std::shared_ptr<void> LocalTurns::take(const TableId& id, const std::stop_token& stop) {
  const std::shared_ptr<std::condition_variable_any> place(
      new std::condition_variable_any, [queues = queues_, id](std::condition_variable_any* own) {
        const std::unique_ptr<std::condition_variable_any> owner(own);
        const std::lock_guard lock(queues->mutex);
        auto& queue = queues->waiting[id];
        std::erase(queue, own);
        queue.empty() ? void(queues->waiting.erase(id)) : queue.front()->notify_one();
      });
  std::unique_lock lock(queues_->mutex);
  auto& queue = queues_->waiting[id];
  queue.push_back(place.get());
  place->wait_for(lock, stop, kLongestTurn, [&] { return queue.front() == place.get(); });
  throw_if_stopped(stop);
  return place;
}

}  // namespace serac
