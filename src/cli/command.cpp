#include "cli/command.h"

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/console.h"
#include "serac/version.h"

namespace serac::cli {
namespace {

CLI::Option* describe(CLI::Option* option, const Command::Argument& argument) {
  return option->description(argument.help)
      ->type_name(argument.value_name)
      ->required(argument.required);
}

}  // namespace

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

void Command::pairs(const std::string& names, const std::string& help, Properties& values) {
  const auto add_all = [&values, names](const CLI::results_t& given) {
    for (const std::string& pair : given) {
      const size_t equals = pair.find('=');
      if (equals == std::string::npos || equals == 0) {
        throw CLI::ValidationError(names, "expected KEY=VALUE, but got '" + pair + "'");
      }
      values[pair.substr(0, equals)] = pair.substr(equals + 1);
    }
    return true;
  };
  describe(app_.add_option(names, add_all), {names, "KEY=VALUE", help})->take_all();
}

void Command::choice(const std::string& names, const std::string& help,
                     const std::vector<std::string>& choices, std::string& value) {
  app_.add_option(names, value, help)
      ->check(CLI::IsMember(choices).description(""))
      ->type_name(CLI::detail::join(choices, "|"));
}

void Command::number(const Argument& argument, std::optional<int64_t>& value) {
  describe(app_.add_option_function<int64_t>(argument.names,
                                             [&value](const int64_t& given) { value = given; }),
           argument);
}

void Command::flag(const std::string& names, const std::string& help, bool& value) {
  app_.add_flag(names, value, help);
}

int dispatch(const std::vector<Subcommand>& subcommands, int count, char** arguments) {
  CLI::App app("Serac reads and writes Apache Iceberg tables.", "serac");
  app.set_version_flag("--version", "serac " + std::string(version()), "Print the version");
  app.require_subcommand(0, 1);
  // So that --warehouse and --conf may stand before the subcommand or after it.
  std::string warehouse = "warehouse";
  Properties conf;
  const auto declare_shared = [&](CLI::App& on) {
    Command command(on);
    command.text({"--warehouse", "DIR", "The folder of the catalog and its tables [./warehouse]"},
                 warehouse);
    command.pairs("--conf", "A setting, such as serac.memory-limit=2GiB; repeatable", conf);
  };
  declare_shared(app);

  Action chosen;
  for (const Subcommand& subcommand : subcommands) {
    CLI::App* parser = app.add_subcommand(subcommand.name, subcommand.summary);
    Command command(*parser);
    parser->callback([&chosen, action = subcommand.declare(command)] { chosen = action; });
    declare_shared(*parser);
  }

  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error, console().results(), std::cerr) != 0) return kUsageStatus;
    return 0;
  }
  if (!chosen) {
    std::cerr << app.help();
    return kUsageStatus;
  }
  chosen(Catalog::open(warehouse, conf));
  return 0;
}

}  // namespace serac::cli
