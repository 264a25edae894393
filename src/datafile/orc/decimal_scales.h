#pragma once

#include <orc/Reader.hh>
#include <vector>

#include "storage/file_io.h"

namespace serac {

/// ORC stores a scale beside each decimal. For those of more than 18 digits the library takes any
/// scale on trust: given a damaged one, it divides for minutes and then gives zero. This throws if
/// a wanted column of the stripe has one.
void check_decimal_scales(const InputFile& file, const orc::Reader& reader, size_t stripe,
                          const std::vector<bool>& wanted);

}  // namespace serac
