#include <memory>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/input_flags.h"
#include "cli/interrupts.h"
#include "serac/load.h"

namespace serac::cli {

Action declare_load(Command& command) {
  auto options = std::make_shared<LoadOptions>();
  command.list({"FILE", "", "Parquet, CSV or JSON lines; - is standard input", true},
               options->files);
  command.text({"--into", "TABLE", "The table, such as shop.orders; created if need be", true},
               options->into);
  declare_new_table(command, options->partition_by, options->sort_by, options->properties,
                    options->types);
  command.flag("--merge-schema", "Add the columns that the table lacks", options->merge_schema);
  declare_text_options(command, options->text);
  return [options](const Catalog& catalog) {
    Session session(catalog, console().events());
    const CancelOnInterrupt cancel(session);
    load(session, *options);
  };
}

}  // namespace serac::cli
