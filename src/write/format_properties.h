#pragma once

#include <cstdint>
#include <span>

#include "avro/container.h"
#include "datafile/orc/writer.h"
#include "serac/properties.h"
#include "spec/data_file.h"

// The properties that choose a file format, and those of ORC and Avro. Each throws for a bad value.

namespace serac {

FileFormat write_format(const Properties& properties);

avro::Codec avro_codec(const Properties& properties);

/// A bloom filter of a column that the fields lack is left out.
OrcOptions orc_options(const Properties& properties, std::span<const Field> fields);
int64_t orc_stripe_bytes(const Properties& properties);

/// The level of a codec, if that property is set.
std::optional<int> compression_level(const Properties& properties, std::string_view key,
                                     std::string_view codec, int lowest, int highest);

/// Puts `given` in place. Where that changes a codec, the old one's level no longer applies.
void override_properties(Properties& properties, const Properties& given);

}  // namespace serac
