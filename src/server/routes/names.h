#pragma once

#include "server/routes/route.h"

// What tables, views and namespaces share. Messages begin as Java's do, because its compatibility
// kit and some engines look for those words.

namespace serac::server {

/// Levels and name joined by dots, unquoted.
std::string plain_name(const TableId& id);

[[noreturn]] void refuse_as_missing(const Namespace& space);
[[noreturn]] void refuse_as_missing(const TableId& id, EntryKind kind);

/// Returns its properties.
Properties require_namespace(Exchange& exchange, const Namespace& space);
/// Refuses a name that a new table or view cannot have.
void require_free_name(Exchange& exchange, const TableId& id, EntryKind kind);
/// The name in the body, in the namespace of the path.
TableId id_in_body(Exchange& exchange);

/// The page of `names` that the query asks for. They are sorted, and `write` writes one.
Reply page_reply(Exchange& exchange, std::string_view member, std::span<const std::string> names,
                 const std::function<void(JsonWriter&, const std::string&)>& write);

Reply list_entries(Exchange& exchange, EntryKind kind);
Reply entry_exists(Exchange& exchange, EntryKind kind);
Reply rename_entry(Exchange& exchange, EntryKind kind);
Reply drop_entry(Exchange& exchange, EntryKind kind);

}  // namespace serac::server
