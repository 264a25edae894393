#include "cli/input_flags.h"

namespace serac::cli {

void declare_new_table(Command& command, std::string& partition_by, std::string& sort_by,
                       Properties& properties, Properties& types) {
  command.text({"--partition-by", "FIELDS", "Of a new table: 'day(ts), bucket(16, id)'"},
               partition_by);
  command.text({"--sort-by", "FIELDS", "Of a new table: 'country, amount desc'"}, sort_by);
  command.pairs({"--property", "KEY=VALUE", "Of a new table: format-version=3; repeatable"},
                properties);
  command.pairs({"--type", "COLUMN=TYPE", "In place of the detected type: zip=string; repeatable"},
                types);
}

void declare_text_options(Command& command, TextOptions& text) {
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
}

}  // namespace serac::cli
