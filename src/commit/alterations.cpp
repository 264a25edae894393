#include "commit/alterations.h"

#include <string_view>
#include <utility>

#include "base/error.h"
#include "spec/evolution.h"

namespace serac {
namespace {

/// Files that are written later in the transaction hold the ids that the first build gave out.
bool gives_same_ids(const std::vector<TableUpdate>& updates, const TableMetadata& first,
                    const TableMetadata& now) {
  for (const TableUpdate& update : updates) {
    if (const auto* add = std::get_if<update::AddSchema>(&update)) {
      const bool adds_columns = highest_field_id(add->schema) > first.last_column_id;
      if (adds_columns && now.last_column_id != first.last_column_id) return false;
    }
    if (std::holds_alternative<update::AddSpec>(update) && now.specs != first.specs) return false;
    if (std::holds_alternative<update::AddSortOrder>(update) &&
        now.sort_orders != first.sort_orders)
      return false;
  }
  return true;
}

}  // namespace

void alter_table(TableTransaction& transaction, std::vector<Alteration> alterations,
                 const MetadataPtr& seen) {
  const MetadataPtr first = transaction.table().metadata;
  std::vector<TableUpdate> updates = evolve(*first, alterations, seen ? *seen : *first);
  transaction.add(metadata_change([first, alterations = std::move(alterations),
                                   updates = std::move(updates)](const TableState& table) {
    if (table.metadata == first) return updates;
    if (!gives_same_ids(updates, *first, *table.metadata)) {
      fail(ErrorKind::Conflict, "another writer altered {} meanwhile", table.id.to_string());
    }
    try {
      return evolve(*table.metadata, alterations, *first);
    } catch (const Error& error) {
      fail(ErrorKind::Conflict, "another writer altered {} meanwhile: {}", table.id.to_string(),
           std::string_view(error.what()));
    }
  }));
}

}  // namespace serac
