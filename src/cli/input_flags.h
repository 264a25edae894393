#pragma once

#include <string>

#include "cli/command.h"
#include "serac/text_options.h"

// Flags that load and ingest share.

namespace serac::cli {

void declare_new_table(Command& command, std::string& partition_by, std::string& sort_by,
                       Properties& properties, Properties& types);
void declare_text_options(Command& command, TextOptions& text);

}  // namespace serac::cli
