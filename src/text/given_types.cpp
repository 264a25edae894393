#include "text/given_types.h"

#include "base/error.h"
#include "spec/schema.h"
#include "text/decoder.h"

namespace serac::text {

GivenTypes parse_types(const Properties& types) {
  GivenTypes parsed;
  for (const auto& [column, type] : types) {
    try {
      parsed.emplace(fold_case(column), Type::parse(type));
    } catch (const Error&) {
      rethrow_in("--type", column + "=" + type, ErrorKind::Invalid);
    }
  }
  return parsed;
}

void check_types(std::span<const Field> fields, const GivenTypes& types) {
  GivenTypes unused = types;
  for_each_field(fields, [&](std::span<const Field* const> path) {
    const auto given = unused.extract(fold_case(full_name(path)));
    const std::string actual = given ? path.back()->type.to_string() : "";
    if (!given || given.mapped().to_string() == actual) return;
    fail(ErrorKind::Invalid, "--type gives column '{}' the type {}, but the table's is {}",
         given.key(), given.mapped().to_string(), actual);
  });
  if (unused.empty()) return;
  fail(ErrorKind::Invalid, "--type names '{}', which is not a column", unused.begin()->first);
}

}  // namespace serac::text
