#include "ingest/source/text_records.h"

#include "text/csv_reader.h"
#include "text/input_limits.h"
#include "text/json_reader.h"

namespace serac::ingestion {
namespace {

/// The pending line that starts at `start`, with its end. Of one that is too long, its start.
std::string_view line_at(text::TextInput& input, size_t start) {
  while (true) {
    const std::string_view rest = input.pending().substr(start);
    const size_t end = rest.find('\n');
    if (end != std::string_view::npos) return rest.substr(0, end + 1);
    if (input.ended() || input.pending().size() > text::kMaxRecordBytes) return rest;
    input.extend();
  }
}

/// Hands the pending line over, and consumes all of it. Returns false at the end.
bool take_line(text::TextInput& input, const VisitRecord& visit) {
  std::string_view line = line_at(input, 0);
  if (line.empty()) return false;
  const std::string_view record =
      line.size() > text::kMaxRecordBytes ? line : text::strip_spaces(line);
  if (!record.empty()) visit(record.substr(0, text::kMaxRecordBytes + 1), input.line());
  for (; !line.empty() && !line.ends_with('\n'); line = line_at(input, 0))
    input.consume(line.size(), 0);
  input.consume(line.size(), 1);
  return true;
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
  while (take_line(input, visit)) {
  }
}

void split_csv(text::TextInput& input, const text::CsvLayout& layout, const VisitRecord& visit) {
  using Outcome = text::CsvRecord::Outcome;
  text::skip_to_rows(input, layout);
  text::CsvRecord record;
  while (!input.ended() || !input.pending().empty()) {
    const Outcome outcome = record.split(input.pending(), input.ended(), layout.dialect);
    if (outcome == Outcome::NeedsMore && input.pending().size() <= text::kMaxRecordBytes) {
      input.extend();
    } else if (outcome == Outcome::Split) {
      if (!record.is_blank()) visit(input.pending().substr(0, record.bytes()), input.line());
      input.consume(record.bytes(), record.lines());
    } else {
      take_line(input, visit);
    }
  }
}

}  // namespace serac::ingestion
