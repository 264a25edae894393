#pragma once

#include <memory>
#include <orc/Reader.hh>
#include <utility>

#include "storage/file_io.h"

// The edge between Serac and Apache's ORC library.

namespace serac {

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
