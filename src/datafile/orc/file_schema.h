#pragma once

#include <orc/Type.hh>

#include "datafile/decoded/described_schema.h"

namespace serac {

/// The attributes of ORC types that the specification defines.
inline constexpr const char* kOrcIdAttribute = "iceberg.id";
inline constexpr const char* kOrcRequiredAttribute = "iceberg.required";
inline constexpr const char* kOrcLongAttribute = "iceberg.long-type";
inline constexpr const char* kOrcBinaryAttribute = "iceberg.binary-type";
inline constexpr const char* kOrcStructAttribute = "iceberg.struct-type";
inline constexpr const char* kOrcLengthAttribute = "iceberg.length";
inline constexpr const char* kOrcUnitAttribute = "iceberg.timestamp-unit";

/// Hive 0.11 gave decimals no precision or scale. Java reads them with this scale.
inline constexpr int32_t kHive11DecimalScale = 10;

/// Its columns are ORC's own. It points into `root`. Only stripes tell their zone, so every
/// timestamp without one is marked as Quirk::LocalClock.
DescribedSchema describe_orc(const orc::Type& root);

}  // namespace serac
