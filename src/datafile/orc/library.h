#pragma once

#include <memory>
#include <orc/Reader.hh>
#include <utility>

#include "storage/file_io.h"

// The edge between Serac and Apache's ORC library.

namespace serac {

/// Numbers of fields in ORC's FileTail and Footer messages.
inline constexpr int kTailPostScript = 1;
inline constexpr int kTailFooter = 2;
inline constexpr int kFooterTypes = 4;

/// For a catch block: throws what the library threw as an Error.
[[noreturn]] void rethrow_from_orc(bool is_reading);

template <typename Action>
decltype(auto) reading_orc(Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (...) {
    rethrow_from_orc(true);
  }
}

/// Reads the footer. The file must outlive the result.
std::unique_ptr<orc::Reader> open_orc_reader(const InputFile& file);

}  // namespace serac
