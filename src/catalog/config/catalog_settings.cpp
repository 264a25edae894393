#include "catalog/config/catalog_settings.h"

#include <unistd.h>
#include <yaml-cpp/yaml.h>

#include <filesystem>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "storage/file_io.h"

namespace serac {
namespace {

constexpr int64_t kMaxSettingsBytes = 1 << 20;
constexpr int kMaxSettingsDepth = 16;
/// Aliases can make a small file stand for very many.
constexpr size_t kMaxSettings = 10'000;

/// Nested keys are joined by dots. `left` counts down the settings that may still come.
void flatten(const YAML::Node& node, const std::string& key, int depth, size_t& left,
             Properties& settings) {
  if (depth > kMaxSettingsDepth || left-- == 0) {
    fail(ErrorKind::Invalid, "it nests deeper than {} levels, or has over {} settings",
         kMaxSettingsDepth, kMaxSettings);
  }
  if (node.IsScalar()) settings[key] = node.Scalar();
  if (!node.IsMap()) return;
  // What it merges in comes first, for its own keys to override.
  if (const YAML::Node merged = node["<<"]) flatten(merged, key, depth + 1, left, settings);
  for (const auto& member : node) {
    const std::string name = to_lower(member.first.Scalar());
    if (name != "<<")
      flatten(member.second, key.empty() ? name : std::format("{}.{}", key, name), depth + 1, left,
              settings);
  }
}

void read_settings_file(CatalogSettings& all) try {
  const auto file = local_file_io()->open(all.file);
  if (file->size() > kMaxSettingsBytes) fail(ErrorKind::Invalid, "it is over 1 MiB");
  const YAML::Node root = YAML::Load(file->read_all());
  if (root.IsNull()) return;
  if (!root.IsMap()) fail(ErrorKind::Invalid, "it must start with catalog:");
  size_t left = kMaxSettings;
  for (const auto& section : root) {
    const std::string title = to_lower(section.first.Scalar());
    if (title == "catalogs") fail(ErrorKind::Invalid, "catalogs: must be spelt catalog:");
    if (title == "default-catalog") all.default_name = to_lower(section.second.Scalar());
    if (title != "catalog" || section.second.IsNull()) continue;
    if (!section.second.IsMap())
      fail(ErrorKind::Invalid, "under catalog: must come names, each with its settings");
    for (const auto& catalog : section.second) {
      if (!catalog.second.IsMap())
        fail(ErrorKind::Invalid, "the settings of a catalog must be indented under its name");
      flatten(catalog.second, "", 0, left, all.catalogs[to_lower(catalog.first.Scalar())]);
    }
  }
} catch (const YAML::Exception& error) {
  // Its own message may quote a secret.
  fail(ErrorKind::Invalid, "'{}' is not valid YAML, at line {}", all.file, error.mark.line + 1);
} catch (const Error&) {
  rethrow_in("the settings in", all.file, ErrorKind::Invalid);
}

void read_variable(std::string_view variable, CatalogSettings& all) {
  const size_t equals = variable.find('=');
  const std::string name =
      replace_all(replace_all(to_lower(variable.substr(0, equals)), "__", "."), "_", "-");
  const std::string_view value = variable.substr(equals + 1);
  if (name == "pyiceberg-default-catalog") all.default_name = to_lower(value);
  constexpr std::string_view kPrefix = "pyiceberg-catalog.";
  const size_t dot = name.find('.', kPrefix.size());
  if (!name.starts_with(kPrefix) || dot == name.npos) return;
  const std::string catalog = name.substr(kPrefix.size(), dot - kPrefix.size());
  // A variable cannot tell my_lake from my-lake, so it means the one that the file has.
  const std::string underscored = replace_all(catalog, "-", "_");
  all.catalogs[all.catalogs.contains(underscored) && !all.catalogs.contains(catalog)
                   ? underscored
                   : catalog][name.substr(dot + 1)] = value;
}

}  // namespace

CatalogSettings read_catalog_settings() {
  CatalogSettings all;
  for (const std::string& folder :
       {environment_variable("PYICEBERG_HOME"), environment_variable("HOME"), std::string(".")}) {
    std::error_code missing;
    if (folder.empty() || !std::filesystem::is_regular_file(folder + "/.pyiceberg.yaml", missing))
      continue;
    all.file = folder + "/.pyiceberg.yaml";
    read_settings_file(all);
    break;
  }
  for (char** variable = environ; *variable != nullptr; ++variable) read_variable(*variable, all);
  return all;
}

}  // namespace serac
