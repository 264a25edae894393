#pragma once

#include <chrono>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

namespace serac {

/// A writer that is stuck, or suspended, holds up the others for no longer than this.
inline constexpr std::chrono::minutes kLongestTurn{5};

/// The file whose locks the writers of a SQLite catalog queue on.
inline std::string queue_path_of(const std::string& database) { return database + "-queue"; }

/// Waits behind all who asked for this key earlier, in any process, by locking bytes of the file at
/// `path`. The turn lasts while the result is held, and ends if its process dies. Null if the file
/// cannot be locked or the queue has stopped moving.
std::shared_ptr<void> wait_for_turn(const std::string& path, std::string_view key,
                                    const std::stop_token& stop);

}  // namespace serac
