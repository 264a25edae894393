#include <memory>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/interrupts.h"
#include "serac/load.h"

namespace serac::cli {

Action declare_load(Command& command) {
  auto options = std::make_shared<LoadOptions>();
  TextOptions& text = options->text;
  command.list({"FILE", "", "Parquet, CSV or JSON lines; - is standard input", true},
               options->files);
  command.text({"--into", "TABLE", "The table, such as shop.orders; created if need be", true},
               options->into);
  command.text({"--partition-by", "FIELDS", "Of a new table: 'day(ts), bucket(16, id)'"},
               options->partition_by);
  command.text({"--sort-by", "FIELDS", "Of a new table: 'country, amount desc'"}, options->sort_by);
  command.pairs({"--property", "KEY=VALUE", "Of a new table: format-version=3; repeatable"},
                options->properties);
  command.flag("--merge-schema", "Add the columns that the table lacks", options->merge_schema);
  command.pairs({"--type", "COLUMN=TYPE", "In place of the detected type: zip=string; repeatable"},
                options->types);
  command.list({"--null", "TEXT", "A text that means no value, such as N/A; repeatable"},
               text.nulls);
  command.choice("--decimal", "The decimal mark, where the file leaves it open",
                 {{"point", DecimalMark::Point}, {"comma", DecimalMark::Comma}}, text.decimal);
  command.choice("--date-order", "How to read dates such as 01/02/2024",
                 {{"dmy", DateOrder::DayMonthYear},
                  {"mdy", DateOrder::MonthDayYear},
                  {"ymd", DateOrder::YearMonthDay}},
                 text.date_order);
  command.number({"--header-line", "N", "The line of the CSV header; 0 if there is none"},
                 text.header_line);
  command.character({"--delimiter", "CHAR", "What separates CSV cells; \\t is a tab"},
                    text.delimiter);
  command.choice("--encoding", "Of the text, where it cannot be detected",
                 {{"utf-8", Encoding::Utf8},
                  {"utf-16le", Encoding::Utf16Le},
                  {"utf-16be", Encoding::Utf16Be},
                  {"windows-1252", Encoding::Windows1252}},
                 text.encoding);

  return [options](const Catalog& catalog) {
    Session session(catalog, console().events());
    const CancelOnInterrupt cancel(session);
    load(session, *options);
  };
}

}  // namespace serac::cli
