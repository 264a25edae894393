#include "text/text_plan.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "spec/schema.h"
#include "text/inference.h"

namespace serac::text {
namespace {

constexpr size_t kMaxListedColumns = 30;

using Sightings = std::vector<Sighting>;

class Planner {
 public:
  Planner(std::span<const TextFile> files, const Expectations& expected)
      : files_(files), expected_(expected) {}

  TextPlan plan(std::span<const Survey> surveys) {
    Sightings whole_files;
    for (size_t index = 0; index < files_.size(); ++index) {
      whole_files.push_back({index, &files_[index], &surveys[index].file});
    }
    TextPlan plan;
    plan.row.field.type = {.id = TypeId::Struct, .fields = expected_.fields};
    plan.row.inferred = expected_.new_table;
    const std::vector<Sightings> columns = add_fields(plan.row, whole_files);
    for (const Sighting& file : whole_files) {
      plan.columns_of_cells.emplace_back(file.file->csv ? file.profile->fields.size() : 0);
    }
    for (size_t column = 0; column < columns.size(); ++column) {
      for (const auto& [index, file, profile] : columns[column]) {
        if (!file->csv) continue;
        plan.columns_of_cells[index][profile - surveys[index].file.fields.data()] = column;
      }
    }
    for (const Sighting& file : whole_files) {
      if (file.file->csv) check_header(file, plan.columns_of_cells[file.file_index], plan.row);
    }
    settle_leaves();
    assemble_type(plan.row);
    for (const Sighting& file : whole_files)
      check_folders(file, plan.row.field.type.fields, columns);
    return plan;
  }

 private:
  struct Leaf {
    ColumnPlan* column;
    Sightings sightings;
  };

  /// Plans a struct's fields: those that its type has and, if it grows, those that were
  /// seen. Returns the sightings of each.
  std::vector<Sightings> add_fields(ColumnPlan& parent, const Sightings& sightings) {
    const std::vector<Field>& known = parent.field.type.fields;
    parent.grows = parent.inferred || expected_.merge_schema;
    std::vector<Sightings> groups(known.size());
    std::map<std::string, size_t> new_groups;
    for (const auto& [index, file, profile] : sightings) {
      for (const Profile& field : profile->fields) {
        if (field.unnamed && field.is_empty()) continue;
        const Field* match = match_field(known, field.name);
        if (match == nullptr && !parent.grows) continue;
        const size_t group =
            match != nullptr
                ? match - known.data()
                : new_groups.emplace(fold_case(field.name), groups.size()).first->second;
        groups.resize(std::max(groups.size(), group + 1));
        groups[group].push_back({index, file, &field});
      }
    }
    parent.children.resize(groups.size());
    for (size_t at = 0; at < groups.size(); ++at) {
      plan_child(parent, at, at < known.size() ? "" : groups[at].front().profile->name, groups[at]);
    }
    return groups;
  }

  void add_items(ColumnPlan& parent, const Sightings& sightings) {
    Sightings items;
    for (const auto& [index, file, profile] : sightings) {
      for (const Profile& item : profile->items) items.push_back({index, file, &item});
    }
    const bool is_map = parent.field.type.id == TypeId::Map;
    parent.children.resize(is_map ? 2 : 1);
    if (is_map) plan_child(parent, 0, "key", {});
    plan_child(parent, is_map ? 1 : 0, is_map ? "value" : "element", items);
  }

  /// The name counts only if the parent's type has no such field yet.
  void plan_child(ColumnPlan& parent, size_t at, const std::string& name, const Sightings& seen) {
    ColumnPlan& column = parent.children[at];
    Field& field = column.field;
    if (at < parent.field.type.fields.size()) {
      field = parent.field.type.fields[at];
    } else if (const Type* given = seen.front().profile->type) {
      field = {.name = name, .type = *given};
    } else {
      field = {.name = name, .type = {infer_type(seen, expected_)}};
      column.inferred = true;
      column.unseen =
          std::ranges::all_of(seen, [](const Sighting& in) { return in.profile->is_empty(); });
    }
    column.has_blank =
        std::ranges::any_of(seen, [](const Sighting& in) { return in.profile->has_blank; });
    column.path = parent.path.empty() ? field.name : parent.path + '.' + field.name;
    column.spellings.assign(files_.size(), given_spelling(expected_.options));
    if (field.type.id == TypeId::Struct) {
      add_fields(column, seen);
    } else if (is_nested(field.type.id)) {
      add_items(column, seen);
    } else {
      leaves_.push_back({&column, seen});
    }
  }

  /// JSON has no header, so its fields are checked record by record.
  static void check_header(const Sighting& file, std::span<const std::optional<size_t>> columns,
                           const ColumnPlan& row) {
    const std::string header =
        place(file.file->source.name(), std::max<int64_t>(file.file->csv->header_line, 1));
    std::vector<bool> present(row.children.size());
    for (size_t cell = 0; cell < columns.size(); ++cell) {
      const Profile& profile = file.profile->fields[cell];
      if (!columns[cell] && profile.unnamed && profile.is_empty()) continue;
      if (!columns[cell]) {
        fail(ErrorKind::Invalid, "{}: {}", header,
             no_such_column_message(profile.name, row.field.type.fields));
      }
      if (present[*columns[cell]]) {
        fail(ErrorKind::Invalid, "{}: two columns are named {}", header, excerpt(profile.name));
      }
      present[*columns[cell]] = true;
    }
    for (size_t at = 0; at < row.children.size(); ++at) {
      const Field& field = row.children[at].field;
      if (present[at] || !field.required || field.write_default) continue;
      fail(ErrorKind::Invalid,
           "{}: the header lacks column {}, which is required and has no default", header,
           excerpt(field.name));
    }
  }

  static void check_folders(const Sighting& file, std::span<const Field> fields,
                            std::span<const Sightings> columns) {
    const SourceFile& source = file.file->source;
    for (const std::string& name : source.folder_columns()) {
      const Field* field = match_field(fields, name);
      if (field == nullptr || std::ranges::contains(columns[field - fields.data()], file.file_index,
                                                    &Sighting::file_index)) {
        continue;
      }
      if (file.file->csv) {
        fail(ErrorKind::Invalid, "{}", only_in_folder_message(source.name(), name, "read_csv"));
      }
      throw OpenQuestion(only_in_folder_message(source.name(), name, "read_json"));
    }
  }

  void settle_leaves() {
    std::vector<std::vector<TypedProfile>> profiles(files_.size());
    std::vector<std::vector<ColumnPlan*>> columns(files_.size());
    for (const auto& [column, sightings] : leaves_) {
      for (const auto& [index, file, profile] : sightings) {
        profiles[index].push_back({profile, column->field.type.id});
        columns[index].push_back(column);
      }
    }
    for (size_t index = 0; expected_.detects_spellings && index < files_.size(); ++index) {
      const auto spellings = settle_spellings(files_[index], profiles[index], expected_);
      for (size_t at = 0; at < spellings.size(); ++at) {
        columns[index][at]->spellings[index] = spellings[at];
      }
    }
    for (const auto& [column, sightings] : leaves_) {
      if (!column->inferred || column->field.type.id != TypeId::Double) continue;
      NumberRange range;
      for (const auto& [index, file, profile] : sightings) {
        const bool comma = column->spellings[index].numbers == NumberStyle::Comma;
        range.add(comma ? profile->evidence.under_comma : profile->evidence.under_point);
      }
      column->field.type = number_type(range);
    }
  }

  static void assemble_type(ColumnPlan& column) {
    column.field.type.fields.clear();
    for (ColumnPlan& child : column.children) {
      assemble_type(child);
      column.field.type.fields.push_back(child.field);
    }
  }

  std::span<const TextFile> files_;
  const Expectations& expected_;
  std::vector<Leaf> leaves_;
};

}  // namespace

TextPlan plan_text(std::span<const TextFile> files, std::span<const Survey> surveys,
                   const Expectations& expected) {
  return Planner(files, expected).plan(surveys);
}

std::string no_such_column_message(std::string_view path, std::span<const Field> siblings) {
  std::vector<std::string> names;
  for (const Field& field : siblings.first(std::min(siblings.size(), kMaxListedColumns))) {
    names.push_back(field.name);
  }
  if (names.size() < siblings.size()) names.emplace_back("...");
  return std::format("the table has no column {}; it has {}; pass --merge-schema to add it",
                     excerpt(path), join(names, ", "));
}

std::string only_in_folder_message(std::string_view file, std::string_view column,
                                   std::string_view read_function) {
  return std::format(
      "{}: the column {} is only in a folder's name; to load it from there, run INSERT INTO ... BY "
      "NAME FROM {}(...)",
      file, column, read_function);
}

}  // namespace serac::text
