#pragma once

#include <memory>
#include <span>

#include "avro/container.h"
#include "datafile/data_file_writer.h"
#include "datafile/field_levels.h"
#include "storage/file_io.h"

namespace serac {

/// The body of a row group: blocks without their sync markers.
std::string encode_avro(const FieldLevels& row, avro::Codec codec,
                        std::span<const ShreddedRows> pieces);

std::unique_ptr<DataFileWriter> start_avro_file(const Runtime& runtime,
                                                const std::vector<Field>& fields, avro::Codec codec,
                                                std::unique_ptr<OutputFile> file);

}  // namespace serac
