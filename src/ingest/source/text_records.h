#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "text/csv_layout.h"
#include "text/text_input.h"

// Cutting text into records, without judging them. Blank ones are left out.

namespace serac::ingestion {

using VisitRecord = std::function<void(std::string_view text, int64_t line)>;

/// JSON lines or, where the text starts so, an array or objects that spread over lines.
void split_json(text::TextInput& input, const VisitRecord& visit);
/// The rows under the header, with their line ends. Of a broken row it takes one line.
void split_csv(text::TextInput& input, const text::CsvLayout& layout, const VisitRecord& visit);

}  // namespace serac::ingestion
