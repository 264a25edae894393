#include "ingest/rows/growth.h"

#include <set>
#include <utility>

#include "base/error.h"
#include "spec/evolution.h"
#include "spec/schema.h"
#include "text/decoder.h"
#include "text/input_limits.h"
#include "text/text_plan.h"

namespace serac::ingestion {
namespace {

std::string path_in(const std::string& parent, std::string_view name) {
  return parent + (parent.empty() ? "" : ".") + text::fold_case(name);
}

Type type_for_new(Type declared, const std::string& path, const GrowthRules& rules) {
  if (const auto given = rules.types.find(path); given != rules.types.end()) return given->second;
  if (is_nanosecond(declared.id) && !rules.has_nanoseconds) {
    return {has_zone(declared.id) ? TypeId::TimestampTz : TypeId::Timestamp};
  }
  for (Field& field : declared.fields) {
    field.type = type_for_new(std::move(field.type), path_in(path, field.name), rules);
  }
  return declared;
}

void merge_fields(std::vector<Field>& fields, const Type& declared, const std::string& parent,
                  const GrowthRules& rules) {
  for (const Field& wanted : declared.fields) {
    const std::string path = path_in(parent, wanted.name);
    const Field* match = text::match_field(fields, wanted.name);
    if (match == nullptr) {
      fields.push_back({wanted.name, type_for_new(wanted.type, path, rules)});
      continue;
    }
    Type& type = fields[match - fields.data()].type;
    if (is_nested(type.id) && type.id == wanted.type.id) {
      merge_fields(type.fields, wanted.type, path, rules);
    } else if (is_widening(type, wanted.type) && !rules.types.contains(path)) {
      type = type_for_new(wanted.type, path, rules);
    }
  }
}

/// Nothing for a new field whose values say nothing of its type.
std::optional<Field> settled_field(const text::ColumnPlan& column, bool keeps_unseen) {
  Field field = column.field;
  if (column.unseen && !column.has_blank && !keeps_unseen) return std::nullopt;
  field.type.fields.clear();
  for (const text::ColumnPlan& child : column.children) {
    if (auto inner = settled_field(child, keeps_unseen))
      field.type.fields.push_back(std::move(*inner));
  }
  if (field.type.fields.empty() && !column.children.empty()) return std::nullopt;
  return field;
}

void note_spellings(const text::ColumnPlan& column, Spellings& spellings) {
  for (const text::ColumnPlan& child : column.children) {
    note_spellings(child, spellings);
    spellings[text::fold_case(child.path)] = child.spellings[0];
  }
}

void drop_unusable(std::vector<Field>& fields, const std::string& prefix,
                   std::set<std::string>& taken) {
  for (auto field = fields.begin(); field != fields.end();) {
    const size_t members = field->type.fields.size();
    const std::string path = prefix + field->name;
    bool is_usable = field->id >= 0 || (!field->name.empty() && taken.insert(path).second);
    if (is_usable) drop_unusable(field->type.fields, path + '.', taken);
    const size_t needed = field->type.id == TypeId::Struct ? std::min<size_t>(members, 1) : members;
    is_usable = is_usable && field->type.fields.size() >= needed;
    field = is_usable ? field + 1 : fields.erase(field);
  }
}

/// The members of objects, but for those inside arrays.
size_t count_members(const text::JsonNode& value) {
  size_t count = 0;
  if (value.kind != text::JsonNode::Kind::Object) return count;
  for (const text::JsonNode& member : children_of(value)) count += 1 + count_members(member);
  return count;
}

template <typename Visit>
void for_each_new_row(const Batch& batch, int64_t most_records, ChangeReader& reader, Visit visit) {
  for (const Chunk& chunk : batch.chunks) {
    for (const Record& record : chunk.records) {
      if (most_records-- == 0) return;
      std::span<const RowChange> changes;
      try {
        changes = reader.read(record);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::Invalid) throw;
      }
      if (!changes.empty() && !changes.back().is_delete) visit(*changes.back().row, record);
    }
  }
}

}  // namespace

void drop_unusable_names(std::vector<Field>& fields, bool bars_metadata_names) {
  std::erase_if(fields, [&](const Field& field) {
    return bars_metadata_names && field.id < 0 && is_reserved_column(field.name);
  });
  std::set<std::string> taken;
  for_each_field(fields, [&](std::span<const Field* const> path) {
    if (path.back()->id >= 0) taken.insert(full_name(path));
  });
  drop_unusable(fields, "", taken);
}

void grow_by_declaration(std::vector<Field>& fields, const Type& declared,
                         const GrowthRules& rules) {
  merge_fields(fields, declared, "", rules);
}

void grow_by_records(std::vector<Field>& fields, Spellings& spellings, const Batch& batch,
                     int64_t most_records, const Form& form, ChangeReader& reader,
                     const GrowthRules& rules) {
  const text::Expectations expected{.options = rules.options.text,
                                    .fields = fields,
                                    .merge_schema = true,
                                    .nanosecond_types = rules.has_nanoseconds,
                                    .sets_strays_aside = !rules.options.dead_letters.empty(),
                                    .detects_spellings = !rules.is_topic,
                                    .types = rules.types,
                                    .spellings = spellings};
  std::vector<std::pair<ShapePtr, const Type*>> declarations;
  const text::Survey survey = survey_records(expected, !form.csv, [&](const auto& add) {
    for_each_new_row(batch, most_records, reader,
                     [&](const text::JsonNode& row, const Record& record) {
                       if (row.size > text::kMaxColumns && count_members(row) > text::kMaxColumns)
                         return;
                       const Type* declared = reader.declared_type();
                       if (declared == nullptr) return add(row, record.number);
                       if (declarations.empty() || declarations.back().second != declared) {
                         declarations.emplace_back(reader.shape(), declared);
                       }
                     });
  });
  if (!survey.file.fields.empty()) {
    const text::TextFile file{text::SourceFile(rules.source_name), form.csv};
    const text::TextPlan plan = plan_text({&file, 1}, {&survey, 1}, expected);
    // A header promises its columns, and at a file's end no value can come any more.
    const std::optional<Field> row = settled_field(
        plan.row, form.csv && batch.is_last && most_records >= batch.records && !rules.is_topic);
    if (row) fields = row->type.fields;
    note_spellings(plan.row, spellings);
  }
  for (const auto& [shape, declared] : declarations) grow_by_declaration(fields, *declared, rules);
}

}  // namespace serac::ingestion
