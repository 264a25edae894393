#include "catalog/pointer/pointer_store.h"

#include "base/error.h"

namespace serac {

void PointerStore::drop_unmoved(const PointerMove& move) {
  require_unmoved(move, find(move.id));
  drop(move.id, EntryKind::Table);
}

void require_kind(const TableId& id, const std::optional<CatalogEntry>& entry, EntryKind kind) {
  if (!entry) fail(ErrorKind::NotFound, "there is no {} {}", noun_of(kind), id.to_string());
  if (entry->kind != kind) {
    fail(ErrorKind::NotFound, "{} is a {}, not a {}", id.to_string(), noun_of(entry->kind),
         noun_of(kind));
  }
}

void require_free(const TableId& id, const std::optional<CatalogEntry>& entry) {
  if (!entry) return;
  fail(ErrorKind::AlreadyExists, "the {} {} already exists", noun_of(entry->kind), id.to_string());
}

void require_unmoved(const PointerMove& move, const std::optional<CatalogEntry>& entry) {
  if (!entry || entry->metadata_location != move.previous) {
    fail(ErrorKind::Conflict, "another writer committed first");
  }
}

}  // namespace serac
