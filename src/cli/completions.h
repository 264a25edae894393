#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace serac::cli {

struct FlagOutline {
  /// With their dashes.
  std::vector<std::string> names;
  std::string help;
  bool takes_value = false;
  /// If it takes only these.
  std::vector<std::string> choices{};
};

/// What a shell needs to know of a subcommand. The first of a list is the program itself.
struct CommandOutline {
  std::string name;
  std::string summary;
  std::vector<FlagOutline> flags{};
};

/// For "bash", "zsh" or "fish".
std::string completion_script(std::string_view shell, const std::vector<CommandOutline>& commands);

}  // namespace serac::cli
