#pragma once

#include <memory>
#include <set>

#include "datafile/data_file_reader.h"
#include "datafile/parquet_read/footer.h"

// Deciding whether a read needs a key, and finding it.

namespace serac::parquet_read {

/// For a file with encrypted columns: its cipher if the request reads or tests one of them, and
/// otherwise null, without a call to the key service. Throws, naming the column, if there is no
/// key.
std::shared_ptr<const ModuleCipher> cipher_for_columns(Runtime& runtime, const Footer& footer,
                                                       const DataFile& file,
                                                       const FileRequest& request);

/// Whether the file holds any of these columns in plaintext, or may, since it has no field ids.
bool exposes_any(const InputFile& file, const std::set<int32_t>& columns);

}  // namespace serac::parquet_read
