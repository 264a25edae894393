#pragma once

#include <string>
#include <string_view>

#include "catalog/table_state.h"

namespace serac {

struct ViewMetadata;

bool is_metadata_name(std::string_view name);

/// Plain or gzip, whatever its name says.
MetadataPtr read_metadata_file(FileIO& io, std::string_view location);

/// Writes the version after `previous_location` (empty for a new table), and returns its location.
std::string write_metadata_file(const Context& context, const TableMetadata& metadata,
                                std::string_view previous_location);

/// The same two for views.
std::shared_ptr<const ViewMetadata> read_view_file(FileIO& io, std::string_view location);
std::string write_view_file(const Context& context, const ViewMetadata& view,
                            std::string_view previous_location);

/// Opens a table without a catalog, from a metadata file or from a folder. In a folder it takes the
/// highest version, and throws where that is ambiguous.
TableState open_static_table(const Context& context, std::string_view location);

}  // namespace serac
