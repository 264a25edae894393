#include "cli/command.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <format>
#include <iostream>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "cli/completions.h"
#include "cli/console.h"
#include "serac/error.h"
#include "serac/version.h"

namespace serac::cli {
namespace {

CLI::Option* describe(CLI::Option* option, const Command::Argument& argument) {
  return option->description(argument.help)
      ->type_name(argument.value_name)
      ->required(argument.required);
}

/// Last first, as CLI11 takes them. It splits "[a,b]" as a list, unless each character is doubled.
std::vector<std::string> literal_arguments(int count, char** arguments) {
  std::vector<std::string> literal;
  for (int index = count - 1; index > 0; --index) {
    const std::string_view given = arguments[index];
    const size_t copies = given.starts_with('[') && given.ends_with(']') ? 2 : 1;
    std::string& escaped = literal.emplace_back();
    for (const char byte : given) escaped.append(copies, byte);
  }
  return literal;
}

CommandOutline outline_of(const CLI::App& app) {
  CommandOutline command{app.get_parent() != nullptr ? app.get_name() : "", app.get_description()};
  for (const CLI::Option* option : app.get_options()) {
    if (!option->nonpositional()) continue;
    FlagOutline flag{{}, option->get_description(), option->get_items_expected_max() > 0};
    for (const std::string& name : option->get_snames()) flag.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) flag.names.push_back("--" + name);
    const std::string value = option->get_type_name();
    if (value.contains('|')) flag.choices = CLI::detail::split(value, '|');
    command.flags.push_back(std::move(flag));
  }
  return command;
}

std::vector<CommandOutline> outline_all(const CLI::App& app) {
  std::vector<CommandOutline> commands{outline_of(app)};
  for (const CLI::App* subcommand : app.get_subcommands({})) {
    commands.push_back(outline_of(*subcommand));
  }
  return commands;
}

/// The one that the fewest edits make of `given`, unless that takes more than two.
std::optional<std::string> nearest_word(std::string_view given,
                                        const std::vector<std::string>& words) {
  const auto edits = [&](std::string_view word) {
    std::vector<size_t> row(word.size() + 1);
    std::ranges::iota(row, size_t{0});
    for (const char letter : given) {
      size_t diagonal = row[0]++;
      for (size_t i = 1; i < row.size(); ++i) {
        const size_t replaced = diagonal + (letter == word[i - 1] ? 0 : 1);
        diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
      }
    }
    return row.back();
  };
  const auto nearest = std::ranges::min_element(words, {}, edits);
  if (nearest == words.end() || edits(*nearest) > 2) return std::nullopt;
  return *nearest;
}

/// After a failed parse. Throws if the cause is an unknown command, or a misspelt flag.
void refuse_unknown_words(const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  std::vector<std::string> flags;
  for (const FlagOutline& flag : outline_of(chosen.empty() ? app : *chosen[0]).flags) {
    flags.insert(flags.end(), flag.names.begin(), flag.names.end());
  }
  const std::vector<std::string> unknown = app.remaining(true);
  if (chosen.empty() && !unknown.empty() && !unknown[0].starts_with('-')) {
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
    const std::optional<std::string> nearest = nearest_word(unknown[0], names);
    throw UsageError(std::format(
        "there is no command '{}'; {}", unknown[0],
        nearest ? "the nearest is " + *nearest : "there are " + CLI::detail::join(names, ", ")));
  }
  for (const std::string& word : unknown) {
    const std::string given = word.substr(0, word.find('='));
    if (given.size() <= 2 || !given.starts_with("--")) continue;
    if (const auto nearest = nearest_word(given, flags); nearest && *nearest != given) {
      throw UsageError(std::format("there is no flag {}; the nearest is {}", given, *nearest));
    }
  }
}

bool is_about_a_missing_name(const Error& error) {
  const std::string_view message = error.what();
  return error.kind() == ErrorKind::NotFound &&
         std::ranges::any_of(std::array{"Table with name ", "table ", "view ", "namespace ",
                                        "there is no table ", "there is no namespace "},
                             [&](const char* start) { return message.starts_with(start); });
}

/// Names the warehouse, if it is one with an embedded catalog that nothing has created yet.
std::optional<std::string> note_on_missing_warehouse(const CatalogAddress& address) {
  const Properties& conf = address.conf;
  if (conf.contains("uri") || conf.contains("type") || !conf.contains("warehouse"))
    return std::nullopt;
  const std::filesystem::path folder = conf.at("warehouse");
  std::error_code failure;
  if (!folder.is_absolute() || std::filesystem::exists(folder / "catalog.db", failure) || failure) {
    return std::nullopt;
  }
  return std::format("There is no warehouse at '{}' yet; --warehouse chooses another folder",
                     folder.string());
}

}  // namespace

void Command::flag(const std::string& names, const std::string& help, bool& value) {
  app_.add_flag(names, value, help);
}

void Command::text(const Argument& argument, std::string& value) {
  describe(app_.add_option(argument.names, value), argument);
}

void Command::optional_text(const Argument& argument, std::optional<std::string>& value) {
  describe(app_.add_option_function<std::string>(
               argument.names, [&value](const std::string& given) { value = given; }),
           argument);
}

void Command::list(const Argument& argument, std::vector<std::string>& values) {
  CLI::Option* option = app_.add_option(argument.names, [&values](const CLI::results_t& given) {
    values = given;
    return true;
  });
  describe(option, argument)->take_all();
  if (option->get_positional()) option->expected(1, -1)->allow_extra_args();
}

void Command::pairs(const Argument& argument, Properties& values) {
  const auto add_all = [&values, names = argument.names](const CLI::results_t& given) {
    std::set<std::string> keys;
    for (const std::string& pair : given) {
      const size_t equals = pair.find('=');
      if (equals == std::string::npos || equals == 0) {
        throw CLI::ValidationError(names, "expected a name, = and a value, but got '" + pair + "'");
      }
      const std::string key = pair.substr(0, equals);
      const std::string value = pair.substr(equals + 1);
      if (!keys.insert(key).second && values[key] != value) {
        throw CLI::ValidationError(names, key + " can have only one value");
      }
      values[key] = value;
    }
    return true;
  };
  describe(app_.add_option(argument.names, add_all), argument)->take_all();
}

void Command::word(const std::string& names, const std::string& help,
                   const std::vector<std::string>& words,
                   const std::function<void(size_t)>& choose) {
  const std::string listed = CLI::detail::join(words, "|");
  const auto find = [=](const std::string& given) {
    const auto found = std::ranges::find(words, CLI::detail::to_lower(given));
    if (found == words.end()) {
      throw CLI::ValidationError(names, "expected " + listed + ", but got '" + given + "'");
    }
    choose(found - words.begin());
  };
  describe(app_.add_option_function<std::string>(names, find), {names, listed, help});
}

void Command::number(const Argument& argument, std::optional<int64_t>& value) {
  describe(app_.add_option_function<int64_t>(argument.names,
                                             [&value](const int64_t& given) { value = given; }),
           argument);
}

void Command::character(const Argument& argument, std::optional<char>& value) {
  const auto take = [&value, names = argument.names](const std::string& given) {
    if (given.size() != 1 && given != "\\t") {
      throw CLI::ValidationError(names, "expected one ASCII character, but got '" + given + "'");
    }
    value = given.size() == 1 ? given[0] : '\t';
  };
  describe(app_.add_option_function<std::string>(argument.names, take), argument);
}

std::chrono::seconds parse_interval(std::string_view flag, std::string_view text) {
  const std::map<std::string_view, int64_t> units{{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86'400}};
  uint16_t count = 0;
  const char* end = std::from_chars(text.begin(), text.end(), count).ptr;
  const auto unit = units.find({end, text.end()});
  if (count == 0 || unit == units.end()) {
    throw UsageError(
        std::format("{} takes a time such as 30s, 10m, 6h or 1d, not '{}'", flag, text));
  }
  return std::chrono::seconds(count * unit->second);
}

int dispatch(const std::vector<Subcommand>& subcommands, int count, char** arguments) {
  CLI::App app("Serac reads and writes Apache Iceberg tables.", "serac");
  app.set_version_flag("--version", "serac " + std::string(version()), "Print the version");
  app.require_subcommand(0, 1);
  // So that these may stand before the subcommand or after it.
  std::string catalog;
  std::optional<std::string> warehouse;
  Properties conf;
  const auto declare_shared = [&](CLI::App& on) {
    Command command(on);
    command.text({"--catalog", "NAME", "A catalog from .pyiceberg.yaml or the environment"},
                 catalog);
    command.optional_text(
        {"--warehouse", "DIR", "The folder of the catalog and its tables [./warehouse]"},
        warehouse);
    command.pairs({"--conf", "KEY=VALUE", "A setting, such as serac.threads=4; repeatable"}, conf);
  };
  declare_shared(app);

  Action chosen;
  for (const Subcommand& subcommand : subcommands) {
    CLI::App* parser = app.add_subcommand(subcommand.name, subcommand.summary);
    Command command(*parser);
    parser->callback([&chosen, action = subcommand.declare(command)] { chosen = action; });
    declare_shared(*parser);
  }
  std::string shell;
  app.add_subcommand("completions", "Print a script that completes commands in a shell")
      ->add_option("SHELL", shell, "bash, zsh or fish")
      ->type_name("")
      ->check(CLI::IsMember({"bash", "zsh", "fish"}).description(""))
      ->required();

  try {
    app.parse(literal_arguments(count, arguments));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) refuse_unknown_words(app);
    if (app.exit(error, console().results(), std::cerr) != 0) return kUsageStatus;
    return 0;
  }
  if (!shell.empty()) {
    console().results() << completion_script(shell, outline_all(app));
    return 0;
  }
  if (!chosen) {
    std::cerr << app.help();
    return kUsageStatus;
  }
  if (warehouse) conf["warehouse"] = *warehouse;
  const Catalog opened = Catalog::load(catalog, conf);
  try {
    chosen(opened);
  } catch (const Error& error) {
    if (!is_about_a_missing_name(error)) throw;
    const auto note = note_on_missing_warehouse(Catalog::resolve(catalog, conf));
    if (!note) throw;
    throw Error(error.kind(), std::format("{}\n{}", error.what(), *note));
  }
  return 0;
}

}  // namespace serac::cli
