#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "serac/catalog.h"

namespace CLI {
class App;
}

namespace serac::cli {

/// Declares a subcommand's arguments. The variables are filled in before its action runs. Only
/// this class sees CLI11, which is slow to compile.
class Command {
 public:
  /// What the help says about an argument. Names without a dash are positional.
  struct Argument {
    std::string names;
    std::string value_name;
    std::string help;
    bool required = false;
  };

  explicit Command(CLI::App& app) : app_(app) {}

  void flag(const std::string& names, const std::string& help, bool& value);
  void text(const Argument& argument, std::string& value);
  void optional_text(const Argument& argument, std::optional<std::string>& value);
  void list(const Argument& argument, std::vector<std::string>& values);
  /// KEY=VALUE, for any number of keys.
  void pairs(const Argument& argument, Properties& values);
  void number(const Argument& argument, std::optional<int64_t>& value);
  void character(const Argument& argument, std::optional<char>& value);

  /// Takes one of the words, in any letter case.
  template <typename T>
  void choice(const std::string& names, const std::string& help,
              const std::vector<std::pair<std::string, T>>& meanings, std::optional<T>& value) {
    std::vector<std::string> words;
    for (const auto& meaning : meanings) words.push_back(meaning.first);
    word(names, help, words, [meanings, &value](size_t index) { value = meanings[index].second; });
  }

 private:
  void word(const std::string& names, const std::string& help,
            const std::vector<std::string>& words, const std::function<void(size_t)>& choose);

  CLI::App& app_;
};

using Action = std::function<void(const Catalog& catalog)>;

struct Subcommand {
  std::string name;
  std::string summary;
  Action (*declare)(Command& command);
};

/// The command line was at fault, and the complaint has been printed.
inline constexpr int kUsageStatus = 2;

/// For an action to throw where its arguments do not go together.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// For an action whose --timeout has passed.
struct TimedOut : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// "30s", "10m", "6h" or "1d". Throws a UsageError that names the flag.
std::chrono::seconds parse_interval(std::string_view flag, std::string_view text);

/// Runs the subcommand that the arguments name, on the catalog that they choose. Returns the
/// exit status, unless the action throws.
int dispatch(const std::vector<Subcommand>& subcommands, int count, char** arguments);

Action declare_load(Command& command);
Action declare_migrate(Command& command);
Action declare_ingest(Command& command);
Action declare_wait(Command& command);
Action declare_follow(Command& command);
Action declare_sql(Command& command);
Action declare_inspect(Command& command);
Action declare_maintain(Command& command);
Action declare_verify(Command& command);
Action declare_keys(Command& command);
Action declare_serve(Command& command);

}  // namespace serac::cli
