#pragma once

#include <map>
#include <string>

#include "serac/properties.h"

namespace serac {

/// The catalogs that a user has set up, in PyIceberg's convention. Names and keys are in lower
/// case.
struct CatalogSettings {
  std::map<std::string, Properties> catalogs;
  std::string default_name = "default";
  /// The file that was read, if any.
  std::string file{};
};

/// From the first .pyiceberg.yaml in $PYICEBERG_HOME, the home folder and the working folder, and
/// over that from variables such as PYICEBERG_CATALOG__PROD__S3__ACCESS_KEY_ID.
CatalogSettings read_catalog_settings();

}  // namespace serac
