#pragma once

#include <string>
#include <string_view>

#include "support/folders.h"
#include "text/survey.h"

namespace serac::test {

/// Writes a file, and opens it as a load would.
inline text::TextFile text_file(const TempFolder& folder, std::string_view bytes,
                                const TextOptions& options = {}) {
  overwrite_file(folder / "input", bytes);
  return open_text_file(text::SourceFile(folder / "input", folder.path(), {}), options, {}, {});
}

}  // namespace serac::test
