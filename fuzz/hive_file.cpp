// SequenceFiles and Hive's text, plain or compressed, down to their values.

#include "migrate/text/records.h"
#include "migrate/text/row_parser.h"
#include "support/checks.h"
#include "support/memory_io.h"
#include "targets.h"

namespace serac::fuzz {

void hive_file(std::string_view input) {
  static const Schema schema = Schema::parse(
      "s string, n int, l list<long>, m map<string, struct<a: double, b: boolean>>, "
      "d decimal(9, 2), day date, t timestamp, z timestamptz, b binary, f float");
  std::vector<const Field*> columns;
  for (const Field& field : schema.fields) columns.push_back(&field);
  hive::TextFormat format{.is_latin1 = input.size() % 3 == 0};
  if (input.size() % 2 == 0) format.escape = '\\';

  hive::RowParser parser(format, columns);
  bool is_usable = true;
  hive::for_each_record(*file_of(input), "0", format, [&](std::string_view line, int64_t number) {
    // Compression can rightly make millions of them.
    if (number > 1000) throw Error(ErrorKind::Cancelled, "enough");
    is_usable = is_usable && attempt([&] { parser.add(line, number); });
  });
  if (is_usable) parser.take();
}

}  // namespace serac::fuzz
