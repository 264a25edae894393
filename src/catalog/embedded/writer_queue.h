#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

namespace serac {

/// Locks one byte of the file at `path`, chosen by `key`, until the result is destroyed or the
/// process ends. Returns null, having locked nothing, where locks do not work or the holder hangs.
std::shared_ptr<void> wait_for_turn(const std::string& path, std::string_view key,
                                    const std::stop_token& stop);

}  // namespace serac
