#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "serac/text_options.h"
#include "text/cells.h"
#include "text/csv_layout.h"
#include "text/evidence.h"
#include "text/source_file.h"

namespace serac::text {

struct JsonNode;

struct TextFile {
  SourceFile source;
  /// Nothing for JSON.
  std::optional<CsvLayout> csv{};
};

/// Tells CSV from JSON, by extension or else by content, and finds a CSV file's layout.
TextFile open_text_file(const SourceFile& source, const TextOptions& options,
                        std::span<const Field> table_fields, const std::stop_token& stop);

/// What is settled about the columns before the files are read.
struct Expectations {
  TextOptions options{};
  /// The table's columns or, for a new table, those of the Parquet files that are loaded with
  /// these.
  std::vector<Field> fields{};
  /// Whether the files may bring other columns.
  bool new_table = false;
  /// Whether they may bring other columns, and other members for the structs among these.
  bool merge_schema = false;
  bool nanosecond_types = false;
  /// Whether a few odd values leave a column the type of the others, for the caller to set aside.
  bool sets_strays_aside = false;
  /// Otherwise numbers and dates are spelt as the options say.
  bool detects_spellings = true;
  /// By dotted name, as fold_case() gives it.
  std::map<std::string, Type, std::less<>> types{};

  /// Likewise: what earlier rows of the same file have settled.
  std::map<std::string, Spelling, std::less<>> spellings{};

  bool means_null(std::string_view text) const;
};

/// One column of one file, with the fields or the items that it holds.
struct Profile {
  std::string name{};
  /// The dotted name.
  std::string path{};
  /// Null where the type is to be inferred.
  const Type* type = nullptr;
  Evidence evidence{};
  /// A struct's fields. For a file, its columns: a CSV file's in the order of its cells.
  std::vector<Profile> fields{};
  /// None, or one for a list's elements or a map's values.
  std::vector<Profile> items{};
  /// Whether the header has no name for it, so that it counts only if it holds something.
  bool unnamed = false;
  /// Whether a JSON string was blank, which says nothing of its type.
  bool has_blank = false;
  /// Indexes into `fields` by folded name.
  std::map<std::string, size_t, std::less<>> field_index{};

  bool is_empty() const;
};

struct Survey {
  Profile file{};
  /// Whether it saw every row.
  bool complete = false;
};

/// Looks at the first rows of a file. The result refers to `expected`. `advance` hears how many of
/// the file's bytes are done.
Survey survey_file(const TextFile& file, const Expectations& expected, int64_t max_rows,
                   const std::stop_token& stop, const std::function<void(int64_t)>& advance = {});

using AddRecord = std::function<void(const JsonNode& object, int64_t line)>;
/// The same for records that `for_each` hands over. A CSV row is an object of strings.
Survey survey_records(const Expectations& expected, bool are_json,
                      const std::function<void(const AddRecord&)>& for_each);

/// The field with exactly this name, or else the only one that differs in letter case, or else the
/// only one of a table that exists that also differs in spaces: "Order ID" is order_id or orderid.
const Field* match_field(std::span<const Field> fields, std::string_view name);

}  // namespace serac::text
