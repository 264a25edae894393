#include "sql/load/row_converter.h"

#include <arrow/array/array_base.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <duckdb/common/types/data_chunk.hpp>
#include <duckdb/common/types/uuid.hpp>
#include <set>
#include <unordered_map>

#include "base/error.h"
#include "datafile/arrow_values.h"
#include "spec/schema.h"
#include "sql/scan/arrow_to_vector.h"
#include "sql/types.h"
#include "sql/variant/vectors.h"
#include "text/inference.h"
#include "text/json_tree.h"

namespace serac::sql {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::ListVector;
using duckdb::PhysicalType;
using duckdb::string_t;
using duckdb::Vector;
using text::JsonNode;

std::string_view view(const string_t& text) { return {text.GetData(), text.GetSize()}; }

template <typename T>
void store(Vector& out, idx_t row, T value) {
  FlatVector::GetDataUnsafe<T>(out)[row] = value;
}

void store_bytes(Vector& out, idx_t row, std::string_view bytes) {
  store(out, row, duckdb::StringVector::AddStringOrBlob(out, bytes.data(), bytes.size()));
}

void store_integer(Vector& out, idx_t row, Int128 number) {
  switch (out.GetType().InternalType()) {
    case PhysicalType::INT64: return store(out, row, static_cast<int64_t>(number));
    case PhysicalType::INT32: return store(out, row, static_cast<int32_t>(number));
    case PhysicalType::INT16: return store(out, row, static_cast<int16_t>(number));
    case PhysicalType::BOOL: return store(out, row, number != 0);
    default:
      return store(
          out, row,
          duckdb::hugeint_t(static_cast<int64_t>(number >> 64), static_cast<uint64_t>(number)));
  }
}

void store_value(Vector& out, idx_t row, TypeId type, const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return store_integer(out, row, *integer);
  if (const auto* unscaled = std::get_if<Int128>(&value)) return store_integer(out, row, *unscaled);
  if (const auto* real = std::get_if<double>(&value)) {
    return type == TypeId::Float ? store(out, row, static_cast<float>(*real))
                                 : store(out, row, *real);
  }
  const auto& bytes = std::get<std::string>(value);
  if (type != TypeId::Uuid) return store_bytes(out, row, bytes);
  store(out, row, duckdb::UUID::FromBlob(duckdb::const_data_ptr_cast(bytes.data())));
}

std::optional<duckdb::Value> default_of(const Field& field) {
  if (!field.write_default || is_unordered(field.type.id)) return std::nullopt;
  Vector value(to_duckdb(field.type), 1);
  ArrowToVector(field.type, field.type)
      .convert(repeat_default(field, &Field::write_default, 1)->data(), 0, 1, value);
  return value.GetValue(0);
}

}  // namespace

struct RowConverter::Column {
  explicit Column(const text::ColumnPlan& planned)
      : plan(planned), type(planned.field.type), fallback(default_of(planned.field)) {
    for (const text::ColumnPlan& child : plan.children) {
      index.emplace(child.field.name, children.size());
      children.emplace_back(child);
    }
  }

  std::optional<size_t> find(std::string_view name) const {
    if (const auto exact = index.find(name); exact != index.end()) return exact->second;
    const Field* field = text::match_field(type.fields, name);
    return field != nullptr ? std::optional<size_t>(field - type.fields.data()) : std::nullopt;
  }

  void list_read_as_utc(std::vector<std::string>& paths) const {
    if (read_as_utc) paths.push_back(plan.path);
    for (const Column& child : children) child.list_read_as_utc(paths);
  }

  const text::ColumnPlan& plan;
  const Type& type;
  std::optional<duckdb::Value> fallback;
  std::deque<Column> children;
  std::unordered_map<std::string_view, size_t> index;
  mutable std::atomic<bool> read_as_utc = false;
};

/// Fills rows of one file. Its functions throw a Misfit, whose origin the caller knows.
class RowConverter::Filler {
 public:
  Filler(const RowConverter& converter, size_t file_index)
      : converter_(converter), expected_(converter.expected_), file_index_(file_index) {}

  /// Returns the first misfit, with its row in place of its line.
  std::optional<Misfit> fill(duckdb::DataChunk& cells, idx_t first, idx_t end, Vector& rows) {
    std::optional<Misfit> earliest;
    const auto for_each_row = [&](const auto& put) {
      idx_t row = first;
      try {
        for (; row < end; ++row) put(row);
      } catch (Misfit& misfit) {
        misfit.origin = {file_index_, static_cast<int64_t>(row)};
        earliest = std::move(misfit);
        end = row;
      }
    };
    const Column& table = *converter_.row_;
    if (!converter_.files_[file_index_].csv) {
      const auto* records = FlatVector::GetData<string_t>(cells.data[1]);
      text::JsonTree tree;
      for_each_row([&](idx_t row) {
        put_fields(table, parse(tree, table, text::decode_cell(view(records[row]), cell_)), rows,
                   row);
      });
      return earliest;
    }

    auto& outputs = duckdb::StructVector::GetEntries(rows);
    std::vector<bool> present(outputs.size());
    const auto& columns = converter_.plan_.columns_of_cells[file_index_];
    for (size_t cell = 0; cell < columns.size(); ++cell) {
      Vector& in = cells.data[cell + 1];
      const auto* texts = FlatVector::GetData<string_t>(in);
      const duckdb::ValidityMask& filled = FlatVector::Validity(in);
      if (!columns[cell]) {
        for_each_row([&](idx_t row) {
          if (filled.RowIsValid(row)) expect_nothing(cell, view(texts[row]));
        });
        continue;
      }
      present[*columns[cell]] = true;
      const Column& column = table.children[*columns[cell]];
      Vector& out = *outputs[*columns[cell]];
      const bool shares = column.type.id == TypeId::String && !column.plan.unseen &&
                          expected_.options.nulls.empty();
      if (shares) duckdb::StringVector::AddHeapReference(out, in);
      for_each_row([&](idx_t row) {
        if (!filled.RowIsValid(row)) return put_null(column, out, row);
        if (shares && texts[row].GetPrefix()[0] != text::kCellEscape)
          return store(out, row, texts[row]);
        put_text(column, text::decode_cell(view(texts[row]), cell_), out, row);
      });
    }
    for (size_t at = 0; at < outputs.size(); ++at) {
      if (present[at]) continue;
      for_each_row([&](idx_t row) { put_default(table.children[at], *outputs[at], row); });
    }
    return earliest;
  }

 private:
  [[noreturn]] static void refuse(const Column& column, std::string problem,
                                  bool plan_may_change = false) {
    throw Misfit{{}, column.plan.path, std::move(problem), plan_may_change};
  }

  [[noreturn]] static void refuse_value(const Column& column, std::string_view value) {
    std::string problem = text::explain_misfit(column.type, value);
    if (column.plan.inferred) problem += ", or " + text::type_flag(column.plan.path, "string");
    refuse(column, std::move(problem),
           column.plan.inferred || !text::flag_that_reads(column.type, value).empty());
  }

  static const JsonNode& parse(text::JsonTree& tree, const Column& column, std::string_view json) {
    try {
      return tree.parse(json);
    } catch (const Error& error) {
      refuse(column, error.what());
    }
  }

  bool is_nothing(std::string_view stripped) const {
    return stripped.empty() || expected_.means_null(stripped);
  }

  void expect_nothing(size_t cell, std::string_view encoded) {
    const std::string_view value = text::strip_spaces(text::decode_cell(encoded, cell_));
    if (is_nothing(value)) return;
    throw Misfit{{},
                 std::to_string(cell + 1),
                 std::format("{} is under no name in the header", text::excerpt(value)),
                 expected_.new_table};
  }

  static void put_null(const Column& column, Vector& out, idx_t row) {
    if (column.plan.field.required) refuse(column, "there is no value, but one is required");
    FlatVector::SetNull(out, row, true);
  }

  static void put_default(const Column& column, Vector& out, idx_t row) {
    column.fallback ? out.SetValue(row, *column.fallback) : put_null(column, out, row);
  }

  void put_string(const Column& column, std::string_view value, Vector& out, idx_t row) {
    const std::string_view stripped = text::strip_spaces(value);
    if (expected_.means_null(stripped)) return put_null(column, out, row);
    if (column.plan.unseen && !stripped.empty()) refuse_value(column, value);
    store_bytes(out, row, value);
  }

  void put_text(const Column& column, std::string_view value, Vector& out, idx_t row) {
    if (column.type.id == TypeId::String) return put_string(column, value, out, row);
    value = text::strip_spaces(value);
    if (is_nothing(value)) return put_null(column, out, row);
    if (column.type.id == TypeId::Variant) {
      text::JsonTree tree;
      return put_variant(column, parse(tree, column, value), out, row);
    }
    if (!is_nested(column.type.id)) {
      return put_primitive(column, column.plan.spellings[file_index_], value, out, row);
    }
    if (column.plan.inferred) refuse_value(column, value);
    text::JsonTree tree;
    const JsonNode& json = parse(tree, column, value);
    if (json.kind == JsonNode::Kind::String) refuse_value(column, value);
    put_json(column, json, out, row);
  }

  void put_primitive(const Column& column, text::Spelling spelling, std::string_view value,
                     Vector& out, idx_t row) {
    const text::Fit fit = read_cell(column.type, spelling, column.plan.inferred, value, value_);
    if (fit == text::Fit::No) refuse_value(column, value);
    if (fit == text::Fit::InUtc && !column.read_as_utc) column.read_as_utc = true;
    store_value(out, row, column.type.id, value_);
  }

  void put_variant(const Column& column, const JsonNode& json, Vector& out, idx_t row) {
    try {
      variants_.put_json(json, out, row);
    } catch (const Error& error) {
      refuse(column, error.what());
    }
  }

  void put_json(const Column& column, const JsonNode& json, Vector& out, idx_t row) {
    const TypeId type = column.type.id;
    if (type == TypeId::Variant && json.kind != JsonNode::Kind::Null &&
        !expected_.means_null(text::strip_spaces(json.text))) {
      return put_variant(column, json, out, row);
    }
    if (type == TypeId::Variant) return put_null(column, out, row);
    if (json.kind == JsonNode::Kind::String) {
      const bool unquoted_so_far = column.plan.inferred && type != TypeId::String &&
                                   type != TypeId::Date && !is_timestamp(type);
      if (unquoted_so_far && !is_nothing(text::strip_spaces(json.text)))
        refuse_value(column, json.text);
      return put_text(column, json.text, out, row);
    }
    if (json.kind == JsonNode::Kind::Null || expected_.means_null(json.text)) {
      return put_null(column, out, row);
    }
    if (type == TypeId::String) return put_string(column, json.text, out, row);
    if (!is_nested(type)) return put_primitive(column, {}, json.text, out, row);
    if (json.kind != (type == TypeId::List ? JsonNode::Kind::Array : JsonNode::Kind::Object)) {
      refuse_value(column, json.text);
    }
    type == TypeId::Struct ? put_fields(column, json, out, row) : put_items(column, json, out, row);
  }

  void put_fields(const Column& parent, const JsonNode& object, Vector& out, idx_t row) {
    auto& outputs = duckdb::StructVector::GetEntries(out);
    const std::vector<Field>& fields = parent.type.fields;
    const size_t marks = given_.size();
    given_.resize(marks + fields.size());
    size_t at = 0;
    for (const JsonNode& member : children_of(object)) {
      if (at == fields.size() || fields[at].name != member.key) at = find_field(parent, member.key);
      const Column& column = parent.children[at];
      if (std::exchange(given_[marks + at], 1) != 0)
        refuse(column, "the record has this field twice");
      put_json(column, member, *outputs[at++], row);
    }
    for (at = 0; at < fields.size(); ++at) {
      if (given_[marks + at] == 0) put_default(parent.children[at], *outputs[at], row);
    }
    given_.resize(marks);
  }

  static size_t find_field(const Column& parent, std::string_view name) {
    if (const std::optional<size_t> found = parent.find(name)) return *found;
    const std::string path = parent.plan.path + (parent.plan.path.empty() ? "" : ".");
    throw Misfit{{},
                 {},
                 text::no_such_column_message(path + std::string(name), parent.type.fields),
                 parent.plan.grows};
  }

  /// Of a list or a map.
  void put_items(const Column& parent, const JsonNode& container, Vector& out, idx_t row) {
    const idx_t first = ListVector::GetListSize(out);
    idx_t end = first;
    std::set<std::string> keys;
    for (const JsonNode& item : children_of(container)) {
      ListVector::Reserve(out, end + 1);
      if (parent.type.id == TypeId::List) {
        put_json(parent.children[0], item, ListVector::GetEntry(out), end);
      } else {
        Vector& key = duckdb::MapVector::GetKeys(out);
        put_text(parent.children[0], item.key, key, end);
        const bool is_text = parent.children[0].type.id == TypeId::String;
        if (!keys.insert(is_text ? std::string(item.key) : key.GetValue(end).ToString()).second) {
          refuse(parent, std::format("the map has the key {} twice", text::excerpt(item.key)));
        }
        put_json(parent.children[1], item, duckdb::MapVector::GetValues(out), end);
      }
      ListVector::SetListSize(out, ++end);
    }
    store(out, row, duckdb::list_entry_t(first, end - first));
  }

  const RowConverter& converter_;
  const text::Expectations& expected_;
  size_t file_index_;
  std::string cell_;
  Value value_;
  VariantVectorWriter variants_;
  /// For each struct that is being filled, which of its fields were given.
  std::vector<uint8_t> given_;
};

RowConverter::RowConverter(std::span<const text::TextFile> files, const text::TextPlan& plan,
                           const text::Expectations& expected)
    : files_(files), plan_(plan), expected_(expected), row_(std::make_unique<Column>(plan.row)) {
  duckdb::child_list_t<duckdb::LogicalType> members;
  for (const Field& field : row_->type.fields) {
    members.emplace_back(std::format("c{}", members.size()), to_duckdb(field.type));
  }
  row_type_ = duckdb::LogicalType::STRUCT(std::move(members));
}

RowConverter::~RowConverter() = default;

void RowConverter::convert(duckdb::DataChunk& cells, duckdb::DataChunk& columns) {
  if (cells.size() == 0) return;
  Vector rows(row_type_, cells.size());
  cells.Flatten();
  const std::span origins(FlatVector::GetData<string_t>(cells.data[0]), cells.size());
  const auto file_of = [](const string_t& cell) {
    return text::decode_origin(view(cell)).file_index;
  };
  for (idx_t first = 0; first < origins.size();) {
    const size_t file_index = file_of(origins[first]);
    const idx_t end = std::ranges::upper_bound(origins, file_index, {}, file_of) - origins.begin();
    if (std::optional<Misfit> misfit = Filler(*this, file_index).fill(cells, first, end, rows)) {
      misfit->origin = text::decode_origin(view(origins[misfit->origin.line]));
      const std::scoped_lock lock(misfit_mutex_);
      if (!misfit_ || misfit->origin < misfit_->origin) misfit_ = std::move(misfit);
      fail(ErrorKind::Invalid, "{}", misfit_->problem);
    }
    first = end;
  }
  const auto& members = duckdb::StructVector::GetEntries(rows);
  for (size_t at = 0; at < members.size(); ++at) columns.data[at].Reference(*members[at]);
  columns.SetCardinality(cells.size());
}

std::vector<std::string> RowConverter::read_as_utc() const {
  std::vector<std::string> paths;
  row_->list_read_as_utc(paths);
  return paths;
}

}  // namespace serac::sql
