#include "ingest/source/text_records.h"

#include "text/csv_reader.h"
#include "text/json_reader.h"

namespace serac::ingestion {
namespace {

/// The pending line that starts at `start`, with its end.
std::string_view line_at(text::TextInput& input, size_t start) {
  while (true) {
    const std::string_view rest = input.pending().substr(start);
    const size_t end = rest.find('\n');
    if (end != std::string_view::npos) return rest.substr(0, end + 1);
    if (input.ended()) return rest;
    input.extend();
  }
}

bool holds_json_lines(text::TextInput& input) {
  while (!input.ended() && text::strip_spaces(input.pending()).size() < 3) input.extend();
  const std::string_view start = text::strip_spaces(input.pending());
  if (start.starts_with('[')) return start != "[]" && !text::starts_like_json(start);
  if (!start.starts_with('{')) return true;
  const size_t offset = start.data() - input.pending().data();
  const std::string_view line = line_at(input, offset);
  const std::string_view first = text::strip_spaces(line);
  if (first.contains('\r') || first.ends_with("},")) return false;
  return first.ends_with('}') || line_at(input, offset + line.size()).starts_with('{');
}

}  // namespace

void split_json(text::TextInput& input, const VisitRecord& visit) {
  if (!holds_json_lines(input)) {
    for (text::JsonReader reader(input); reader.next();) visit(reader.record(), reader.line());
    return;
  }
  for (auto line = line_at(input, 0); !line.empty(); line = line_at(input, 0)) {
    if (const auto record = text::strip_spaces(line); !record.empty()) visit(record, input.line());
    input.consume(line.size(), 1);
  }
}

void split_csv(text::TextInput& input, const text::CsvLayout& layout, const VisitRecord& visit) {
  using Outcome = text::CsvRecord::Outcome;
  text::skip_to_rows(input, layout);
  text::CsvRecord record;
  while (!input.ended() || !input.pending().empty()) {
    const Outcome outcome = record.split(input.pending(), input.ended(), layout.dialect);
    if (outcome == Outcome::NeedsMore) {
      input.extend();
    } else if (outcome == Outcome::Split) {
      if (!record.is_blank()) visit(input.pending().substr(0, record.bytes()), input.line());
      input.consume(record.bytes(), record.lines());
    } else {
      const std::string_view line = line_at(input, 0);
      visit(line, input.line());
      input.consume(line.size(), 1);
    }
  }
}

}  // namespace serac::ingestion
