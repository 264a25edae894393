#pragma once

#include <memory>

#include "crypto/file_key.h"
#include "datafile/parquet_read/footer.h"

namespace serac::parquet_read {

/// Passes the cache by. Adds the bytes that it fetches to `fetched`. With a key, the file must be
/// encrypted as a whole.
std::shared_ptr<const Footer> read_footer(const InputFile& file, int64_t& fetched,
                                          const std::optional<crypto::FileKey>& key = {});
/// A plaintext footer again, with its signature checked and its encrypted columns' metadata.
std::shared_ptr<const Footer> unlock_footer(const Footer& locked, int64_t file_bytes,
                                            std::shared_ptr<const ModuleCipher> cipher);

/// Whether the writer compared the field's values in their type's order.
bool bounds_are_sound(const Footer& footer, const StoredField& field, const Statistics& statistics);

}  // namespace serac::parquet_read
