#include "migrate/ledger.h"

#include <map>

#include "base/bytes.h"
#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "migrate/text/values.h"

namespace serac::hive {
namespace {

constexpr size_t kRecordBytes = 16;

[[noreturn]] void fail_damaged() {
  fail(ErrorKind::Corrupt,
       "the table property {} is damaged, so there is no telling which files were taken before",
       kLedgerProperty);
}

std::pair<uint64_t, uint64_t> take_record(std::string_view& bytes) {
  if (bytes.size() < kRecordBytes) fail_damaged();
  const char* record = bytes.data();
  bytes.remove_prefix(kRecordBytes);
  return {load_little_endian<uint64_t>(record), load_little_endian<uint64_t>(record + 8)};
}

void append_record(std::string& bytes, uint64_t hash, uint64_t number) {
  append_little_endian(bytes, hash);
  append_little_endian(bytes, number);
}

}  // namespace

uint64_t ledger_hash(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return hash;
}

TakenFile ledger_entry(const HiveTable& source, const SourceFile& file) {
  const std::string_view name = std::string_view(file.location).substr(file.location.rfind('/'));
  return {ledger_hash(source.partitions[file.partition].folder),
          ledger_hash(std::format("{} {} {}", name, file.size, file.modified_ms))};
}

Ledger ledger_of(const Properties& table_properties) {
  const auto bytes = from_base64(find_property(table_properties, kLedgerProperty).value_or(""));
  if (!bytes) fail_damaged();
  Ledger ledger;
  for (std::string_view rest = *bytes; !rest.empty();) {
    const auto [folder, files] = take_record(rest);
    for (uint64_t i = 0; i < files; ++i) {
      const auto [location, state] = take_record(rest);
      ledger[location] = {folder, state};
    }
  }
  return ledger;
}

std::string ledger_to_text(const Ledger& ledger) {
  std::map<uint64_t, std::map<uint64_t, uint64_t>> folders;
  for (const auto& [location, file] : ledger) folders[file.folder][location] = file.state;
  std::string bytes;
  for (const auto& [folder, files] : folders) {
    append_record(bytes, folder, files.size());
    for (const auto& [location, state] : files) append_record(bytes, location, state);
  }
  return to_base64(bytes);
}

}  // namespace serac::hive
