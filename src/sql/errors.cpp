#include "sql/errors.h"

#include <duckdb/common/error_data.hpp>
#include <string>

#include "base/text.h"

namespace serac::sql {
namespace {

using duckdb::ExceptionType;

constexpr const char* kKindKey = "serac_kind";
/// In hexadecimal, since DuckDB's encoding of errors takes only valid UTF-8.
constexpr const char* kMessageKey = "serac_message";

ErrorKind kind_of(const duckdb::ErrorData& error) {
  const std::string& message = error.RawMessage();
  switch (error.Type()) {
    case ExceptionType::INTERRUPT: return ErrorKind::Cancelled;
    case ExceptionType::NOT_IMPLEMENTED:
    case ExceptionType::MISSING_EXTENSION:
    case ExceptionType::AUTOLOAD: return ErrorKind::Unsupported;
    case ExceptionType::OUT_OF_MEMORY: return ErrorKind::Io;
    case ExceptionType::IO:
      return message.starts_with("No files found") ? ErrorKind::NotFound : ErrorKind::Io;
    case ExceptionType::CATALOG:
      if (message.contains("does not exist")) return ErrorKind::NotFound;
      return message.contains("already exists") ? ErrorKind::AlreadyExists : ErrorKind::Invalid;
    default: return ErrorKind::Invalid;
  }
}

/// Rewords those that hide their cause.
std::string message_of(const duckdb::ErrorData& error) {
  const std::string& message = error.RawMessage();
  constexpr std::string_view kParserStackIsFull = "memory exhausted";
  if (error.Type() == ExceptionType::PARSER && message.starts_with(kParserStackIsFull)) {
    return "the statement is nested too deeply" + message.substr(kParserStackIsFull.size());
  }
  if (message.starts_with("failed to offload data block")) {
    return "cannot spill rows to serac.temp-directory: no space is left on its disk, or within "
           "max_temp_directory_size";
  }
  if (message.starts_with("Vacuum is only implemented")) {
    return "an Iceberg table has no VACUUM or ANALYZE: use `serac maintain`, or CALL "
           "system.rewrite_data_files, expire_snapshots or compute_table_stats";
  }
  return message;
}

}  // namespace

void throw_into_duckdb(const Error& error) {
  // A binder's error is of the kind that leaves an open transaction usable.
  throw duckdb::Exception({{kKindKey, std::to_string(std::to_underlying(error.kind()))},
                           {kMessageKey, to_hex(error.what())}},
                          ExceptionType::BINDER, "an Iceberg table could not be used");
}

void throw_from_duckdb(const duckdb::ErrorData& error) {
  const auto& extra = error.ExtraInfo();
  if (const auto kind = extra.find(kKindKey); kind != extra.end()) {
    throw Error(static_cast<ErrorKind>(std::stoi(kind->second)), *from_hex(extra.at(kMessageKey)));
  }
  const ErrorKind kind = kind_of(error);
  throw Error(kind, kind == ErrorKind::Cancelled ? "cancelled" : message_of(error));
}

void rethrow_from_duckdb() {
  try {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const std::exception& exception) {
    throw_from_duckdb(duckdb::ErrorData(exception));
  }
}

}  // namespace serac::sql
