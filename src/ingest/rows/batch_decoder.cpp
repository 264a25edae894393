#include "ingest/rows/batch_decoder.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "base/lexer.h"
#include "base/properties.h"
#include "base/text.h"
#include "spec/evolution.h"
#include "spec/schema.h"
#include "text/decoder.h"
#include "text/given_types.h"
#include "text/input_limits.h"

namespace serac::ingestion {
namespace {

/// One clock that is far ahead must not make the table look complete for good.
constexpr int64_t kFurthestAheadMicros = kMicrosPerDay;

constexpr int64_t kSampleRecords = 20'000;

Schema numbered(std::vector<Field> fields) {
  int32_t last_id = 0;
  return with_fresh_ids({std::move(fields)}, last_id);
}

void widen(std::vector<Field>& fields, const std::map<int32_t, Type>& wider) {
  for (Field& field : fields) {
    const auto found = wider.find(field.id);
    if (found != wider.end() && is_widening(field.type, found->second)) field.type = found->second;
    widen(field.type.fields, wider);
  }
}

/// A NULL takes as much room as a value.
void check_rows_fit(const Batch& batch, const Schema& schema, const IngestOptions& options) {
  int64_t row_bytes = 1;
  for_each_field(schema.fields, [&](std::span<const Field* const> path) {
    row_bytes += std::max(path.back()->type.length, 12);
  });
  const int64_t most =
      std::max<int64_t>(std::max(options.commit_bytes, 32 * kMiB) * 2 / row_bytes, 1);
  if (batch.records > most) throw TooManyRecords{most};
}

/// What one chunk gave.
struct DecodedChunk {
  std::shared_ptr<arrow::RecordBatch> rows;
  std::vector<uint8_t> is_delete;
  std::vector<Rejection> rejections;
  std::map<int32_t, int64_t> event_times;
  bool has_times_far_ahead = false;
  std::map<int32_t, Type> wider;
  std::vector<std::pair<ShapePtr, const Type*>> declarations;
};

DecodedBatch joined(const Batch& batch, Schema schema, Roles roles,
                    std::span<DecodedChunk> chunks) {
  DecodedBatch all{std::move(schema), std::move(roles)};
  int64_t first = 0;
  for (size_t number = 0; number < chunks.size(); ++number) {
    DecodedChunk& chunk = chunks[number];
    if (chunk.rows->num_rows() > 0) all.rows.push_back(std::move(chunk.rows));
    all.is_delete.insert(all.is_delete.end(), chunk.is_delete.begin(), chunk.is_delete.end());
    for (Rejection& rejection : chunk.rejections) {
      rejection.place += first;
      all.rejections.push_back(std::move(rejection));
    }
    for (const auto& [partition, time] : chunk.event_times) {
      int64_t& latest = all.event_times.try_emplace(partition, time).first->second;
      latest = std::max(latest, time);
    }
    all.has_times_far_ahead |= chunk.has_times_far_ahead;
    first += std::ssize(batch.chunks[number].records);
  }
  return all;
}

}  // namespace

struct BatchDecoder::Pass {
  std::vector<DecodedChunk> chunks;
  /// Whether it met a new field or spelling, and so stopped.
  bool gave_up = false;
};

BatchDecoder::BatchDecoder(const IngestOptions& options, Runtime& runtime, const SourceName& source)
    : options_(options),
      runtime_(runtime),
      readings_(parse_readings(options.read_as)),
      given_types_(text::parse_types(options.types)),
      growth_{options, source.shown, source.kind == SourceName::Kind::Topic, given_types_},
      schemas_(options, runtime) {
  for (const auto& [path, reading] : readings_) growth_.types.emplace(path, reading.default_type());
}

void BatchDecoder::resume(const Properties& spellings) {
  spellings_ = parse_spellings(spellings, options_.text);
  has_surveyed_ = false;
}

void BatchDecoder::check_suits(const TableMetadata& table) const {
  const Schema& schema = table.schema();
  const Field* whole = text::match_field(schema.fields, options_.whole_record);
  if (!options_.whole_record.empty() && whole != nullptr && whole->type.id != TypeId::Variant) {
    fail(ErrorKind::Invalid, "--whole-record takes a variant column, and {} is of type {}",
         whole->name, whole->type.to_string());
  }
  text::GivenTypes of_columns;

  for_each_field(schema.fields, [&](std::span<const Field* const> path) {
    const auto type = given_types_.find(text::fold_case(full_name(path)));
    // The job itself may have widened the column, or added to it.
    if (type == given_types_.end() || is_widening(type->second, path.back()->type)) return;
    if (!is_nested(type->second.id) || type->second.id != path.back()->type.id)
      of_columns.insert(*type);
  });
  text::check_types(schema.fields, of_columns);
  check_key_agrees(options_, table);
}

std::vector<std::string> BatchDecoder::columns_not_seen(const Schema& schema) const {
  text::GivenTypes unseen = growth_.types;
  for_each_field(schema.fields, [&](std::span<const Field* const> path) {
    unseen.erase(text::fold_case(full_name(path)));
  });
  std::vector<std::string> names;
  for (const auto& [name, type] : unseen) names.push_back(name);
  return names;
}

Encodings BatchDecoder::encodings_of(const Batch& batch, const TableMetadata* table) {
  Encodings encodings{.form = batch.form, .schemas = &schemas_};
  if (!batch.form.avro_schema.empty())
    encodings.file_shape = shape_of_avro_schema(batch.form.avro_schema);
  if (batch.form.format != InputFormat::Csv || batch.form.csv) return encodings;
  text::CsvLayout& layout = encodings.form.csv.emplace();
  layout.dialect.delimiter = options_.text.delimiter.value_or(',');
  layout.names = options_.columns;
  if (!layout.names.empty()) return encodings;
  if (table == nullptr) fail(ErrorKind::Invalid, "CSV in a topic has no header: pass --columns");
  for (const Field& column : table->schema().fields) layout.names.push_back(column.name);
  return encodings;
}

std::vector<std::string> BatchDecoder::key_names(const Batch& batch, const Encodings& encodings,
                                                 const TableMetadata* table) {
  std::vector<std::string> names;
  for (const int32_t id :
       table != nullptr ? table->schema().identifier_field_ids : std::vector<int32_t>()) {
    std::vector<std::string> parts;
    for (const Field* field : path_to_field(table->schema().fields, id))
      parts.push_back(field->name);
    names.push_back(parts.size() == 1 ? parts[0] : dotted_name(parts));
  }
  if (names.empty()) names = options_.key;
  if (batch.form.format != InputFormat::Debezium || (has_compared_keys_ && !names.empty()))
    return names;
  ChangeReader reader(encodings, options_, {});
  for (const Chunk& chunk : batch.chunks) {
    for (auto record = chunk.records.begin(); message_key_.empty() && record != chunk.records.end();
         ++record) {
      try {
        message_key_ = reader.key_names(*record);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::Invalid) throw;
      }
    }
  }
  const auto is_in_message = [&](const std::string& name) {
    return std::ranges::any_of(message_key_,
                               [&](auto& one) { return equals_ignoring_case(one, name); });
  };
  has_compared_keys_ = true;
  if (!message_key_.empty() && !std::ranges::all_of(names, is_in_message) && options_.log) {
    options_.log(
        std::format("The key ({}) is not within the source's ({}), so deletes only work if its "
                    "database sends whole rows",
                    join(names, ", "), join(message_key_, ", ")));
  }
  if (!names.empty()) return names;
  if (message_key_.empty())
    fail(ErrorKind::Invalid, "Debezium's messages have no key here: pass --key");
  return message_key_;
}

BatchDecoder::Pass BatchDecoder::run_pass(const Batch& batch, const Encodings& encodings,
                                          std::span<const std::string> key, const Schema& schema,
                                          const Roles& roles, bool gives_up) const {
  const Field row{.name = "", .type = Type{.id = TypeId::Struct, .fields = schema.fields}};
  const FieldPlan plan = plan_row(row, {options_, readings_, spellings_, roles, given_types_});
  const int64_t latest_time = runtime_.now_ms() * 1000 + kFurthestAheadMicros;
  Pass pass{std::vector<DecodedChunk>(batch.chunks.size())};
  std::atomic<bool> gave_up = false;
  runtime_.pool.for_each(batch.chunks.size(), [&](size_t number) {
    DecodedChunk& out = pass.chunks[number];
    ChangeReader reader(encodings, options_, key);
    RowBuilder builder(plan, options_, batch.form.format);
    const auto note_row = [&](const Record& record, bool is_delete) {
      out.is_delete.push_back(is_delete ? 1 : 0);
      out.has_times_far_ahead |= builder.event_time() > latest_time;
      if (const auto time = builder.event_time(); time && *time <= latest_time) {
        int64_t& latest = out.event_times.try_emplace(record.partition, *time).first->second;
        latest = std::max(latest, *time);
      }
    };
    const auto add = [&](const Record& record) {
      if (batch.form.format == InputFormat::Jsonl && record.value &&
          options_.whole_record.empty() && builder.try_add_flat(*record.value)) {
        return note_row(record, false);
      }
      for (const RowChange& change : reader.read(record)) {
        const bool declares = reader.shape() != nullptr;
        if (declares && !change.is_delete &&
            (out.declarations.empty() || out.declarations.back().first != reader.shape())) {
          out.declarations.emplace_back(reader.shape(), reader.declared_type());
        }
        builder.add(change, declares);
        note_row(record, change.is_delete);
      }
    };
    const std::vector<Record>& records = batch.chunks[number].records;
    builder.reserve(records.size());
    for (size_t at = 0; at < records.size() && !gave_up.load(std::memory_order_relaxed); ++at) {
      const size_t rows = builder.size();
      Misfit misfit;
      try {
        add(records[at]);
        continue;
      } catch (Misfit& thrown) {
        misfit = std::move(thrown);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::Invalid) throw;
        misfit.reason = error.what();
      }
      builder.cut_to(rows);
      out.is_delete.resize(rows);
      const bool is_new = misfit.kind == Misfit::Kind::NewField;
      const bool is_narrow = misfit.kind == Misfit::Kind::TooNarrow;
      if (gives_up && (is_new || (misfit.kind == Misfit::Kind::Misspelt && !growth_.is_topic)))
        gave_up = true;
      if (is_new && options_.evolve_schema) {
        misfit.reason +=
            std::format(", and cannot get one of that name, or over {} in all", text::kMaxColumns);
      }
      if (is_narrow) out.wider[misfit.field_id] = misfit.wider;
      out.rejections.emplace_back(&records[at], at, std::move(misfit.reason),
                                  (is_new || is_narrow) && !options_.evolve_schema);
    }
    out.rows = builder.finish();
  });
  pass.gave_up = gave_up;
  return pass;
}

DecodedBatch BatchDecoder::decode(const Batch& batch, const TableMetadata* table) {
  schemas_.forget_failures();
  Encodings encodings = encodings_of(batch, table);
  const std::vector<std::string> key = key_names(batch, encodings, table);
  if (!options_.whole_record.empty()) encodings.other_columns = other_columns(options_, key, table);
  if (key.empty() && (!options_.order_by.empty() || options_.equality_deletes)) {
    fail(ErrorKind::Invalid, "--order-by and --equality-deletes need a key: pass --key");
  }
  const bool grows = table == nullptr || options_.evolve_schema;
  growth_.has_nanoseconds =
      (table != nullptr ? table->format_version
                        : integer_property(options_.properties, "format-version", 0)) >= 3;
  const Schema known = numbered(table != nullptr ? table->schema().fields : std::vector<Field>());
  Schema schema = known;
  int64_t surveyed = 0;
  const auto survey = [&](int64_t records) {
    std::vector<Field> fields = known.fields;
    ChangeReader reader(encodings, options_, key);
    surveyed = std::min(records, batch.records);
    grow_by_records(fields, spellings_, batch, surveyed, encodings.form, reader, growth_);
    const std::string order = order_column_of(options_);
    if (order != options_.order_by && !fields.empty() && !text::match_field(fields, order)) {
      fields.push_back({order, Type{TypeId::Long}});
    }
    drop_unusable_names(fields, table != nullptr || !key.empty());
    has_surveyed_ = true;
    if (grows) schema = numbered(std::move(fields));
  };
  // A sample will do unless a later record does not fit, or a file's spellings are to be found.
  if (table == nullptr && growth_.is_topic) survey(kSampleRecords);
  const bool needs_spellings = encodings.form.csv && !growth_.is_topic && !has_surveyed_;
  if (surveyed < batch.records &&
      (schema.fields.empty() || needs_spellings || !find_roles(options_, schema, key, false))) {
    survey(batch.records);
  }
  while (true) {
    // Without a column there is no row, but bad records still have to be found.
    Roles roles = schema.fields.empty() ? Roles() : *find_roles(options_, schema, key, true);
    roles.partitioned_by_hour = partitioned_by_hour(options_, schema, table);
    check_rows_fit(batch, schema, options_);
    Pass pass = run_pass(batch, encodings, key, schema, roles, surveyed < batch.records);
    const auto has_misfit = [](const DecodedChunk& chunk) { return !chunk.rejections.empty(); };
    if (pass.gave_up || (surveyed > 0 && surveyed < batch.records &&
                         std::ranges::any_of(pass.chunks, has_misfit))) {
      survey(batch.records);
      continue;
    }
    std::vector<Field> fields = schema.fields;
    for (const DecodedChunk& chunk : pass.chunks) {
      widen(fields, chunk.wider);
      for (const auto& [shape, declared] : chunk.declarations) {
        if (declared != nullptr) grow_by_declaration(fields, *declared, growth_);
      }
    }
    drop_unusable_names(fields, table != nullptr || !key.empty());
    if (!grows || fields == schema.fields)
      return joined(batch, std::move(schema), roles, pass.chunks);
    schema = numbered(std::move(fields));
  }
}

}  // namespace serac::ingestion
