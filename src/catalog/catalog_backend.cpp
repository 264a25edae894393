#include "catalog/catalog_backend.h"

#include <algorithm>

#include "base/error.h"
#include "base/lexer.h"
#include "base/utf8.h"

namespace serac {

TableState CatalogBackend::load_table(const TableId& id) {
  std::optional<TableState> table = find_table(id);
  if (!table) fail(ErrorKind::NotFound, "there is no table {}", id.to_string());
  return std::move(*table);
}

void CatalogBackend::drop_table_at(const TableId& id, const std::string& metadata_location) {
  if (load_table(id).metadata_location != metadata_location)
    fail(ErrorKind::Conflict, "another writer changed {} meanwhile", id.to_string());
  drop_table(id);
}

FindTable CatalogBackend::freeze() {
  return [this](const TableId& id) { return find_table(id); };
}

TablePlacement CatalogBackend::place_table(const TableId& id, const TableMetadata& draft) {
  if (!find_namespace(id.space)) fail_no_namespace(id.space);
  if (std::ranges::contains(list_views(id.space), id)) {
    fail(ErrorKind::AlreadyExists, "the view {} already exists", id.to_string());
  }
  return {draft.location.empty() ? default_location(id) : draft.location, context()};
}

void fail_no_namespace(const Namespace& space) {
  fail(ErrorKind::NotFound, "there is no namespace {}", dotted_name(space));
}

void check_catalog_name(std::string_view name) {
  constexpr size_t kMaxNameBytes = 255;
  const auto is_control = [](char c) { return static_cast<uint8_t>(c) < 0x20; };
  if (name.empty() || name.size() > kMaxNameBytes || !is_valid_utf8(name) ||
      std::ranges::any_of(name, is_control)) {
    fail(ErrorKind::Invalid, "a name must be 1 to {} bytes of UTF-8, without control characters",
         kMaxNameBytes);
  }
}

std::vector<TableState> commit_one_by_one(
    CatalogBackend& catalog, std::span<const TableCommit> commits, std::string_view limit,
    const std::function<TableState(const TableCommit&)>& commit) {
  const auto changes = [](const TableCommit& one) { return !one.updates.empty(); };
  if (std::ranges::count_if(commits, changes) > 1) {
    fail(ErrorKind::Unsupported, "{}, so a transaction can change only one", limit);
  }
  std::vector<TableState> tables(commits.size());
  for (size_t i = 0; i < commits.size(); ++i) {
    if (changes(commits[i])) continue;
    const std::optional<TableState> table = catalog.find_table(commits[i].id);
    if (!table) fail(ErrorKind::Conflict, "another writer dropped the table");
    check_requirements(table->metadata.get(), commits[i].requirements);
    tables[i] = *table;
  }
  for (size_t i = 0; i < commits.size(); ++i) {
    if (changes(commits[i])) tables[i] = commit(commits[i]);
  }
  return tables;
}

}  // namespace serac
