#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "text/cells.h"
#include "text/survey.h"

namespace serac::text {

/// How a column of the table, or a field inside one, is read from the text files.
struct ColumnPlan {
  Field field{};
  /// The dotted name.
  std::string path{};
  /// Whether the type follows from the values seen, so that other values could change it.
  bool inferred = false;
  /// Whether it is a struct that gets the fields that are seen.
  bool grows = false;
  /// Whether it is a string only because no value was seen.
  bool unseen = false;
  /// As in Profile.
  bool has_blank = false;
  /// One for each file.
  std::vector<Spelling> spellings{};
  /// One for each of the type's fields.
  std::vector<ColumnPlan> children{};

  bool operator==(const ColumnPlan&) const = default;
};

struct TextPlan {
  /// A struct of all the table's columns.
  ColumnPlan row{};
  /// For each CSV file, the column of each cell. Nothing for one that has no name and no values.
  std::vector<std::vector<std::optional<size_t>>> columns_of_cells{};

  bool operator==(const TextPlan&) const = default;
};

/// Takes one survey for each file. Throws where they show a fault, or leave a choice open.
TextPlan plan_text(std::span<const TextFile> files, std::span<const Survey> surveys,
                   const Expectations& expected);

/// For a column or a field that a file has and the table lacks.
std::string no_such_column_message(std::string_view path, std::span<const Field> siblings);
/// For a column of the table that a file has only in its path, as in country=DE/part-0.csv.
std::string only_in_folder_message(std::string_view file, std::string_view column,
                                   std::string_view read_function);

}  // namespace serac::text
