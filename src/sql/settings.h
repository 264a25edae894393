#pragma once

#include <string>
#include <string_view>

#include "serac/properties.h"
#include "sql/syntax/script.h"

namespace serac::sql {

inline constexpr std::string_view kWapIdKey = "spark.wap.id";
inline constexpr std::string_view kWapBranchKey = "spark.wap.branch";

/// The settings of Spark that a session has too. Empty texts are not set.
struct SparkSettings {
  std::string wap_id{};
  std::string wap_branch{};
  bool overwrites_dynamically = false;
};

/// Those among a catalog's settings.
SparkSettings spark_settings_of(const Properties& conf);

/// Runs SET or RESET of a spark.* key. False for any other statement.
bool apply_spark_setting(SparkSettings& settings, const StatementText& statement);

}  // namespace serac::sql
