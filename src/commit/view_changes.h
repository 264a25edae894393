#pragma once

#include "catalog/catalog_backend.h"
#include "serac/catalog.h"
#include "spec/view_metadata.h"

namespace serac {

enum class ViewMode : uint8_t { Create, Replace, CreateOrReplace };

/// Returns whether it replaced one. As in Java, a new version must have every dialect of the last,
/// unless the view's property replace.drop-dialect.allowed is true.
bool define_view(CatalogBackend& catalog, const TableId& id, const View& view, ViewMode mode);

void change_view_properties(CatalogBackend& catalog, const TableId& id, const Properties& set,
                            const std::vector<std::string>& unset);

/// Throws ErrorKind::NotFound.
ViewState load_view(CatalogBackend& catalog, const TableId& id);

/// Makes a namespace, which may start with a catalog, the place of the version's bare names.
void set_default_place(CatalogBackend& catalog, Namespace space, ViewVersion& version);

}  // namespace serac
