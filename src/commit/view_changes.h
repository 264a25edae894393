#pragma once

#include "catalog/catalog_backend.h"
#include "serac/catalog.h"

namespace serac {

enum class ViewMode : uint8_t { Create, Replace, CreateOrReplace };

/// Returns whether it replaced one. As in Java, a new version must have every dialect of the last,
/// unless the view's property replace.drop-dialect.allowed is true.
bool define_view(CatalogBackend& catalog, const TableId& id, const View& view, ViewMode mode);

void change_view_properties(CatalogBackend& catalog, const TableId& id, const Properties& set,
                            const std::vector<std::string>& unset);

/// Throws ErrorKind::NotFound.
ViewState load_view(CatalogBackend& catalog, const TableId& id);

}  // namespace serac
