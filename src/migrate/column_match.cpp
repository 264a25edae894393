#include "migrate/column_match.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "migrate/partition_values.h"
#include "spec/evolution.h"

namespace serac::hive {
namespace {

/// Old versions of Hive name the columns of ORC files _col0, _col1 and so on.
bool is_positional(const Shape& shape) {
  for (size_t i = 0; i < shape.fields.size(); ++i) {
    if (shape.fields[i].name != std::format("_col{}", i)) return false;
  }
  return true;
}

Field without_ids(Field field) {
  field.id = -1;
  for (Field& child : field.type.fields) child = without_ids(std::move(child));
  return field;
}

/// Whether only an annotation tells them apart, which old writers leave out. A copy can also
/// change a timestamp's unit.
bool are_stored_alike(TypeId stored, TypeId read, bool adopts) {
  const auto is_bytes = [](TypeId id) { return id == TypeId::String || id == TypeId::Binary; };
  const bool keeps_unit = is_nanosecond(stored) == is_nanosecond(read);
  return (is_bytes(stored) && is_bytes(read)) ||
         (is_timestamp(stored) && is_timestamp(read) && (keeps_unit || !adopts));
}

/// Whether a column has ever been moved or dropped, so that their order says nothing of a file's.
bool has_been_reordered(const TableMetadata& table) {
  return std::ranges::any_of(table.schemas, [&](const auto& earlier) {
    const auto ends =
        std::ranges::mismatch(earlier->fields, table.schema().fields, {}, &Field::id, &Field::id);
    return ends.in1 != earlier->fields.end();
  });
}

const MappedField* find_mapped_in_any_case(const NameMapping& mapping, std::string_view name) {
  if (const MappedField* exact = find_mapped_field(mapping, name)) return exact;
  const auto is_alike = [&](const std::string& other) { return equals_ignoring_case(other, name); };
  const auto found = std::ranges::find_if(mapping, [&](const MappedField& field) {
    return std::ranges::any_of(field.names, is_alike);
  });
  return found == mapping.end() ? nullptr : &*found;
}

Field* find_column(std::vector<Field>& fields, const NameMapping& mapping, std::string_view name) {
  if (const MappedField* mapped = find_mapped_in_any_case(mapping, name)) {
    const auto found = std::ranges::find(fields, mapped->field_id, &Field::id);
    if (found != fields.end()) return &*found;
  }
  const Field* named = find_field_named(fields, name);
  return named == nullptr ? nullptr : &fields[named - fields.data()];
}

class Matcher {
 public:
  Matcher(const TableMetadata* table, const HiveTable& source, bool adopts, bool may_grow)
      : source_(source), adopts_(adopts), may_grow_(may_grow) {
    if (table == nullptr) return;
    fields_ = table->schema().fields;
    is_reordered_ = has_been_reordered(*table);
    match_.mapping =
        name_mapping_of(table->properties).value_or(extend_mapping({}, {}, table->schema()));
  }

  void match(const SourceSurvey& survey) {
    has_orc_ = std::ranges::contains(survey.shapes, FileFormat::Orc, &Shape::format);
    find_places();
    if (survey.has_text && places_.empty()) {
      fail(ErrorKind::Invalid,
           "'{0}' holds text, which does not name its columns: give --columns. For CSV with "
           "headers, use CREATE TABLE t AS FROM read_csv('{0}/**/*.csv')",
           source_.folder);
    }
    for (const Shape& shape : survey.shapes) {
      try {
        match_.shapes.push_back(match_shape(shape));
      } catch (...) {
        rethrow_in("file", shape.example, ErrorKind::Invalid);
      }
    }
    for (size_t i = 0; i < source_.partition_columns.size(); ++i) match_partition_column(i, survey);
    for (const auto place : places_) match_.text_columns.push_back(place ? fields_[*place].id : -1);
    note_unmet_declarations(survey);
  }

  const std::vector<Field>& fields() const { return fields_; }
  const ColumnMatch& result() const { return match_; }
  const std::set<std::string>& notices() const { return notices_; }

 private:
  /// The columns of one struct, or of the table.
  struct Level {
    std::vector<Field>& fields;
    NameMapping& mapping;
    std::string prefix{};
  };

  bool is_partition_column(std::string_view name) const {
    return std::ranges::any_of(source_.partition_columns, [&](const std::string& column) {
      return equals_ignoring_case(column, name);
    });
  }

  Level top() { return {fields_, match_.mapping}; }

  void find_places() {
    for (const Field& declared : source_.columns) {
      if (is_partition_column(declared.name)) continue;
      const std::optional<size_t> place = find_or_add(top(), declared);
      if (place && std::ranges::contains(places_, place)) {
        fail(ErrorKind::Invalid, "--columns names '{}' twice", declared.name);
      }
      if (place) match_declared(declared, fields_[*place]);
      places_.push_back(place);
    }
    if (!places_.empty() || is_reordered_) return;
    for (size_t place = 0; place < fields_.size(); ++place) {
      const auto is_this = [&](const std::string& name) {
        return find_column(fields_, match_.mapping, name) == &fields_[place];
      };
      if (std::ranges::none_of(source_.partition_columns, is_this)) places_.emplace_back(place);
    }
  }

  void note_unmet_declarations(const SourceSurvey& survey) {
    for (const Field& declared : source_.columns) {
      const Field* field = find_column(fields_, match_.mapping, declared.name);
      if (field == nullptr) continue;
      if (is_widening(declared.type, field->type)) {
        notices_.insert(std::format("The column {} is {}, wider than --columns says", field->name,
                                    field->type.to_string()));
      }
      const auto has_it = [&](const FieldIds& ids) {
        return std::ranges::contains(ids | std::views::values, field->id);
      };
      if (!survey.has_text && !is_partition_column(declared.name) &&
          std::ranges::none_of(match_.shapes, has_it)) {
        notices_.insert(
            std::format("No file or folder has the column {} of --columns", field->name));
      }
    }
  }

  void match_declared(const Field& declared, Field& field) {
    try {
      FieldIds unused;
      shape_ = nullptr;
      match_field(top(), declared, field, unused);
    } catch (...) {
      rethrow_in("--columns", declared.name, ErrorKind::Invalid);
    }
  }

  FieldIds match_shape(const Shape& shape) {
    shape_ = &shape;
    const bool goes_by_place = is_positional(shape);
    const bool has_declared = std::ranges::any_of(
        source_.columns, [&](const Field& field) { return !is_partition_column(field.name); });
    FieldIds ids;
    std::map<size_t, std::string_view> matched;
    for (size_t i = 0; i < shape.fields.size(); ++i) {
      const Field& stored = shape.fields[i];
      if (is_partition_column(stored.name)) continue;
      std::optional<size_t> place;
      if (!goes_by_place || (!has_declared && find_mapped_field(match_.mapping, stored.name))) {
        place = find_or_add(top(), stored);
      } else if (i < places_.size()) {
        place = places_[i];
      } else {
        fail(ErrorKind::Invalid,
             "it numbers its {} columns instead of naming them; name them all with --columns",
             shape.fields.size());
      }
      if (place) match_member(top(), stored, *place, matched, ids);
    }
    if (matched.empty() && !shape.fields.empty()) {
      fail(ErrorKind::Invalid, "it has none of the table's columns");
    }
    return ids;
  }

  void match_partition_column(size_t column, const SourceSurvey& survey) {
    const std::string& name = source_.partition_columns[column];
    const Field* declared = find_field_named(source_.columns, name);
    Field wanted = declared ? *declared : Field{name, infer_partition_type(source_, column)};
    for (const Shape& shape : survey.shapes) {
      const Field* stored = find_field_named(shape.fields, name);
      if (stored && !declared && stored->type.id != TypeId::Unknown) wanted.type = stored->type;
    }
    const std::optional<size_t> place = find_or_add(top(), wanted);
    if (!place || is_nested(fields_[*place].type.id)) {
      fail(ErrorKind::Invalid,
           "'{}' is partitioned by {}, and the table has no such primitive column", source_.folder,
           name);
    }
    Field& field = fields_[*place];
    if (declared) match_declared(*declared, field);
    if (may_grow_ && field.type.id == TypeId::Int && wanted.type.id == TypeId::Long) {
      field.type = wanted.type;
    }
    match_.partition_columns.push_back(field);
  }

  /// Nothing for a column that the table has dropped, or may not get.
  std::optional<size_t> find_or_add(const Level& level, const Field& stored) {
    if (const Field* found = find_column(level.fields, level.mapping, stored.name)) {
      return found - level.fields.data();
    }
    if (!may_grow_ || find_mapped_in_any_case(level.mapping, stored.name) != nullptr) {
      notices_.insert(std::format("Left out the column {}{}, which the table does not have",
                                  level.prefix, stored.name));
      return std::nullopt;
    }
    level.fields.push_back(without_ids(stored));
    return level.fields.size() - 1;
  }

  void match_member(const Level& level, const Field& stored, size_t place,
                    std::map<size_t, std::string_view>& matched, FieldIds& ids) {
    if (const auto [other, is_first] = matched.emplace(place, stored.name); !is_first) {
      fail(ErrorKind::Invalid, "its columns '{0}{1}' and '{0}{2}' would be one in the table",
           level.prefix, other->second, stored.name);
    }
    match_field(level, stored, level.fields[place], ids);
  }

  void match_field(const Level& level, const Field& stored, Field& field, FieldIds& ids) {
    ids[stored.id] = field.id;
    if (source_.is_from_metastore) refine(stored, field);
    const std::string name = level.prefix + field.name;
    NameMapping unmapped;
    NameMapping& mapping = field.id < 0 ? unmapped : map_name(level, stored.name, field);
    const Type& type = stored.type;
    if (may_grow_ && (field.type.id == TypeId::Unknown || is_widening(field.type, type))) {
      field.type = without_ids(stored).type;
    }
    if (!is_nested(type.id) || type.id != field.type.id) {
      const bool takes_alike = shape_ ? !adopts_ || shape_->format == FileFormat::Parquet
                                      : source_.is_from_metastore && is_timestamp(type.id);
      if (type == field.type || type.id == TypeId::Unknown || is_widening(type, field.type) ||
          (takes_alike && are_stored_alike(type.id, field.type.id, adopts_))) {
        check_quirk(stored, name, field.type);
        if (is_nanosecond(type.id) && !is_nanosecond(field.type.id)) {
          notices_.insert(std::format("Cut the column {} to microseconds", name));
        }
        return;
      }
      const bool can_be_copied = shape_ && are_stored_alike(type.id, field.type.id, false);
      fail(ErrorKind::Invalid, "its column '{}' is {}, which cannot be read as the table's {}{}",
           name, type.to_string(), field.type.to_string(),
           can_be_copied ? " without --rewrite" : "");
    }
    const Level below{field.type.fields, mapping, name + '.'};
    std::map<size_t, std::string_view> matched;
    for (size_t i = 0; i < type.fields.size(); ++i) {
      const auto place = type.id == TypeId::Struct ? find_or_add(below, type.fields[i]) : i;
      if (place) match_member(below, type.fields[i], *place, matched, ids);
    }
  }

  /// Gives a new column what a file knows better than a metastore. ORC's timestamps have no zone.
  void refine(const Field& stored, Field& field) const {
    if (shape_ == nullptr || field.id >= 0) return;
    if (field.name == to_lower(stored.name)) field.name = stored.name;
    if (field.type.id == TypeId::Timestamp && stored.type.id == TypeId::TimestampTz && !has_orc_) {
      field.type = stored.type;
    }
  }

  void check_quirk(const Field& stored, std::string_view name, const Type& type) const {
    if (shape_ == nullptr || !shape_->quirks.contains(stored.id)) return;
    const Quirk quirk = shape_->quirks.at(stored.id);
    if (quirk == Quirk::LocalClock) {
      if (type.id != TypeId::TimestampTz && type.id != TypeId::TimestampTzNs) return;
      fail(ErrorKind::Invalid,
           "its column '{}' holds the wall clock of a zone other than UTC, which the table's {} "
           "would shift; take it into a column without a zone",
           name, type.to_string());
    }
    if (!adopts_ || (quirk == Quirk::NarrowInteger && type.id == TypeId::Int)) return;
    fail(ErrorKind::Invalid,
         "Spark could not read its column '{}' as Iceberg's {}, so only `serac migrate --rewrite` "
         "can take it",
         name, type.to_string());
  }

  /// Returns the mapping of the field's children.
  NameMapping& map_name(const Level& level, const std::string& name, const Field& field) const {
    NameMapping& mapping = level.mapping;
    if (!std::ranges::contains(mapping, std::optional(field.id), &MappedField::field_id)) {
      mapping.push_back({.names = {}, .field_id = field.id});
    }
    MappedField& own = *std::ranges::find(mapping, std::optional(field.id), &MappedField::field_id);
    const MappedField* named = find_mapped_field(mapping, name);
    if (named == nullptr) own.names.push_back(name);
    if (named != nullptr && named != &own && adopts_) {
      fail(
          ErrorKind::Invalid,
          "the table's name mapping has '{0}{1}' for another column than {0}{2}, so only --rewrite "
          "can take it",
          level.prefix, name, field.name);
    }
    return own.fields;
  }

  const HiveTable& source_;
  const bool adopts_;
  const bool may_grow_;
  bool is_reordered_ = false;
  bool has_orc_ = false;
  /// Whose columns are being matched. Null for those that are declared.
  const Shape* shape_ = nullptr;
  std::vector<Field> fields_;
  /// Among `fields_`, for the columns that go by their order.
  std::vector<std::optional<size_t>> places_;
  ColumnMatch match_;
  std::set<std::string> notices_;
};

/// Whether --columns names only some of the files' columns, and so does not give their order.
bool only_declares_types(const HiveTable& source, const SourceSurvey& survey) {
  if (source.is_from_metastore || survey.has_text || survey.shapes.empty() ||
      std::ranges::any_of(survey.shapes, is_positional)) {
    return false;
  }
  return std::ranges::any_of(survey.shapes[0].fields, [&](const Field& stored) {
    return find_field_named(source.columns, stored.name) == nullptr;
  });
}

}  // namespace

std::vector<Field> merge_columns(const TableMetadata* table, const HiveTable& source,
                                 const SourceSurvey& survey, bool adopts) {
  Matcher matcher(table, source, adopts, true);
  matcher.match(survey);
  std::vector<Field> fields = matcher.fields();
  if (table == nullptr && only_declares_types(source, survey)) {
    const std::vector<Field>& stored = survey.shapes[0].fields;
    const auto place_in_file = [&](const Field& field) {
      const Field* own = find_field_named(stored, field.name);
      return own == nullptr ? std::ssize(stored) : own - stored.data();
    };
    std::ranges::stable_sort(fields.begin(), fields.end() - std::ssize(source.partition_columns),
                             {}, place_in_file);
  }
  return fields;
}

ColumnMatch match_columns(const TableMetadata& table, const HiveTable& source,
                          const SourceSurvey& survey, bool adopts,
                          std::vector<std::string>& notices) {
  Matcher matcher(&table, source, adopts, false);
  matcher.match(survey);
  if (adopts && std::ranges::any_of(survey.shapes, is_positional)) {
    notices.emplace_back(
        "Spark reads wrong columns from ORC files that name theirs _col0, _col1 and so on, unless "
        "it selects them all. Before it reads this table, CALL system.rewrite_data_files with the "
        "option rewrite-all");
  }
  notices.insert(notices.end(), matcher.notices().begin(), matcher.notices().end());
  return matcher.result();
}

}  // namespace serac::hive
