#pragma once

#include <histedit.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace serac::cli {

/// Reads lines from the terminal, with editing, completion and a history that outlives it.
class LineEditor {
 public:
  /// Gives the words that could finish the last word of a line. It must not throw.
  using Completer = std::function<std::vector<std::string>(std::string_view line)>;

  explicit LineEditor(Completer completer);
  LineEditor(const LineEditor&) = delete;

  /// With its newline. Nothing at the end of input, or on a signal.
  std::optional<std::string> read_line(std::string_view prompt);
  void remember(const std::string& entry);

 private:
  static LineEditor& of(EditLine* editor);
  unsigned char complete();

  Completer completer_;
  std::string prompt_;
  /// Empty where there is no place for one.
  std::filesystem::path history_file_;
  std::unique_ptr<History, void (*)(History*)> history_;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_;
};

}  // namespace serac::cli
