#include <format>
#include <memory>

#include "cli/command.h"
#include "cli/console.h"

namespace serac::cli {

Action declare_keys(Command& command) {
  auto verb = std::make_shared<std::string>();
  auto name = std::make_shared<std::string>();
  command.text(
      {"ACTION", "", "create: add a key to the file in --conf encryption.keyfile=PATH", true},
      *verb);
  command.text({"NAME", "", "What tables call the key", true}, *name);
  return [verb, name](const Catalog& catalog) {
    if (*verb != "create") {
      throw UsageError(std::format("serac keys takes create, not '{}'", *verb));
    }
    catalog.create_master_key(*name);
    console().notice(std::format(
        "Created the key {}. Back the key file up: without it, its tables cannot be read", *name));
  };
}

}  // namespace serac::cli
