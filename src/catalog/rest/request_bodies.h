#pragma once

#include <span>
#include <string>

#include "catalog/catalog_backend.h"

// What a client sends to a REST catalog, as JSON.

namespace serac::rest {

std::string staged_creation_body(const TableId& id, const TableMetadata& draft);
std::string commit_body(const TableCommit& commit);
std::string transaction_body(std::span<const TableCommit> commits);
std::string rename_body(const TableId& id, const TableId& new_id);
std::string view_creation_body(const TableId& id, const ViewMetadata& view);
std::string view_commit_body(const ViewState& base, const ViewMetadata& next);

}  // namespace serac::rest
