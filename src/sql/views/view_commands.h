#pragma once

#include <string>

#include "sql/engine.h"
#include "sql/syntax/view_statement.h"

namespace serac::sql {

/// Each commits at once, and returns what it did.
std::string run_view_command(Engine& engine, const CreateView& create);
std::string run_view_command(Engine& engine, const DropView& drop);
std::string run_view_command(Engine& engine, const AlterView& alter);

}  // namespace serac::sql
