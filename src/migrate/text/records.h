#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "migrate/text/text_format.h"
#include "storage/file_io.h"

namespace serac::hive {

/// The number counts from 1, header lines included.
using VisitRecord = std::function<void(std::string_view record, int64_t number)>;

/// Visits the lines of a text file, or the values of a SequenceFile, whose keys Hive ignores too.
/// Errors do not name the file.
void for_each_record(const InputFile& file, std::string_view location, const TextFormat& format,
                     const VisitRecord& visit);

}  // namespace serac::hive
