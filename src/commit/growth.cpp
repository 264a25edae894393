#include "commit/growth.h"

#include <format>

#include "base/lexer.h"
#include "spec/evolution.h"

namespace serac {
namespace {

void add_growth(std::span<const Field> columns, std::span<const Field> merged,
                const std::string& prefix, std::vector<Alteration>& growth) {
  for (size_t at = 0; at < merged.size(); ++at) {
    const Type& type = merged[at].type;
    const std::string column = prefix + quote_name_if_needed(merged[at].name);
    if (at >= columns.size()) {
      growth.emplace_back(AddColumn{column, type});
    } else if (is_widening(columns[at].type, type)) {
      growth.emplace_back(WidenColumn{column, type});
    } else {
      add_growth(columns[at].type.fields, type.fields, column + '.', growth);
    }
  }
}

}  // namespace

std::vector<Alteration> growth_of(std::span<const Field> columns, std::span<const Field> merged) {
  std::vector<Alteration> growth;
  add_growth(columns, merged, "", growth);
  return growth;
}

std::string growth_notice(const Alteration& change) {
  if (const auto* add = std::get_if<AddColumn>(&change)) {
    return std::format("Added the column {} {}", add->column, add->type.to_string());
  }
  const auto& widen = std::get<WidenColumn>(change);
  return std::format("Widened the column {} to {}", widen.column, widen.type.to_string());
}

}  // namespace serac
