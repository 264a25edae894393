#include "ingest/sink.h"

#include <algorithm>
#include <format>
#include <utility>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"
#include "commit/alterations.h"
#include "commit/growth.h"
#include "commit/snapshot_change.h"
#include "commit/table_agreement.h"
#include "crypto/column_keys.h"
#include "ingest/dead_letters.h"
#include "ingest/rows/roles.h"
#include "ingest/secrecy.h"
#include "ingest/tables.h"
#include "spec/schema.h"
#include "text/survey.h"
#include "write/row_properties.h"
#include "write/table_writer.h"

namespace serac::ingestion {
namespace {

constexpr int kMostAttempts = 50;

void require_fields(std::vector<Field>& fields, std::span<const int32_t> ids) {
  for (Field& field : fields) {
    field.required |=
        std::ranges::any_of(ids, [&](int32_t id) { return find_field({&field, 1}, id); });
    require_fields(field.type.fields, ids);
  }
}

bool has_key_and_order(const TableState& table, const DecodedBatch& decoded) {
  if (!table.metadata) return false;
  const auto is_in_table = [&](int32_t id) {
    const std::vector<const Field*> path = path_to_field(decoded.schema.fields, id);
    return namesakes_of(path, table.metadata->schema()).size() == path.size();
  };
  return is_in_table(*decoded.roles.order) && std::ranges::all_of(decoded.roles.key, is_in_table);
}

std::unique_ptr<Change> append_snapshot(const TableState& table, const Batches& rows) {
  SnapshotEdit edit;
  edit.operation = "append";
  if (!rows.empty()) {
    TableWriter writer(table);
    for (const auto& batch : rows) writer.write(batch);
    edit.added = writer.finish();
  }
  return snapshot_change(table, std::move(edit));
}

DecodedBatch hiding_values(bool is_secret, const std::function<DecodedBatch()>& decode) try {
  return decode();
} catch (const MissingColumn&) {
  throw;
} catch (const Error& error) {
  if (is_secret) rethrow_without_values(error);
  throw;
}

void check_whole_record_is_hidden(const TableMetadata& table, std::string_view name) {
  const Field* whole = name.empty() ? nullptr : text::match_field(table.schema().fields, name);
  const std::set<int32_t> encrypted = crypto::encrypted_columns(table);
  if (whole == nullptr || encrypted.empty() || encrypted.contains(whole->id)) return;
  fail(ErrorKind::Invalid, "--whole-record would copy encrypted values into {}; add it to {}",
       whole->name, crypto::kEncryptedColumns);
}

void check_watermark_is_plain(const TableMetadata& table, const DecodedBatch& decoded) {
  if (!decoded.roles.event_time || !crypto::has_encryption(table.properties)) return;
  const int32_t id = id_of_same_column(table.schema(), decoded.schema, *decoded.roles.event_time);
  if (!crypto::encrypted_fields(table).contains(id)) return;
  fail(ErrorKind::Invalid, "--watermark would record values of {}, which is encrypted",
       full_name(table.path_to_any_field(id)));
}

}  // namespace

const Properties& Sink::properties_of(const TableState& table) const {
  return table.metadata ? table.metadata->properties : options_.properties;
}

Sink::Sink(std::shared_ptr<CatalogBackend> catalog, const IngestOptions& options,
           const SourceName& source)
    : catalog_(std::move(catalog)),
      options_(options),
      source_(source),
      id_(TableId::parse(options.into)),
      progress_(options, source, catalog_->context().runtime->new_uuid()),
      decoder_(options, *catalog_->context().runtime, source),
      keys_(catalog_, options, id_) {}

TableState Sink::load() {
  TableState table = state_of(*catalog_, id_);
  if (!uuid_.empty() && (!table.metadata || table.metadata->uuid != uuid_)) {
    fail(ErrorKind::Invalid, "{} was dropped while the job ran", id_.to_string());
  }
  if (!uuid_.empty() || !table.metadata) return table;
  const std::string& layout = options_.partition_by;
  if (!options_.whole_record.empty() && table.metadata->format_version < 3) {
    fail(ErrorKind::Invalid, "--whole-record needs format version 3, and {} has {}",
         table.id.to_string(), table.metadata->format_version);
  }
  check_agrees(table, layout.empty() ? std::nullopt : std::optional(layout), options_.sort_by,
               options_.properties);
  decoder_.check_suits(*table.metadata);
  uuid_ = table.metadata->uuid;
  return table;
}

Resumption Sink::resume() {
  TableState table = load();
  if (!has_resumed_ && !options_.dead_letters.empty()) {
    const auto letters = catalog_->find_table(TableId::parse(options_.dead_letters));
    if (letters) check_takes_dead_letters(*letters);
  }
  if (!has_resumed_ && table.metadata && progress_.needs_claim()) {
    // A job that cannot go on must not take over.
    Ledger::of(table);
    table = change_or_create(catalog_, table, [&](TableTransaction& transaction) {
      transaction.add(progress_.claim());
    });
    progress_.note_claimed();
  }
  has_resumed_ = true;
  refusal_.reset();
  rest_.reset();
  held_.reset();
  columns_.clear();
  for (const Field& column :
       table.metadata ? table.metadata->schema().fields : std::vector<Field>()) {
    columns_.push_back(column.name);
  }
  Resumption from = progress_.resume(table);
  from.is_secret = crypto::has_encryption(properties_of(table));
  decoder_.resume(from.spellings);
  return from;
}

void Sink::finish() {
  const TableState table = load();
  if (!table.metadata) {
    log({std::format("No record had a row, so {} was not created, and no offsets are kept",
                     id_.to_string())});
  }
  if (!table.metadata || !progress_.needs_claim()) return;
  change_or_create(catalog_, table,
                   [&](TableTransaction& transaction) { transaction.add(progress_.release()); });
}

Committed Sink::commit(Batch& batch) {
  Runtime& runtime = *catalog_->context().runtime;
  if (held_ && batch.records == 0 && batch.may_wait) return {};
  if (held_) batch.put_after(std::move(*std::exchange(held_, std::nullopt)));
  for (int attempt = 1;; ++attempt) {
    try {
      Committed result = try_commit(batch);
      result.refusal = refusal_;
      result.rest = std::exchange(rest_, std::nullopt);
      last_dead_letter_ = -1;
      return result;
    } catch (const TooManyRecords& limit) {
      Batch rest = batch.split_at(limit.most);
      if (!rest_ && !refusal_) {
        rest_ = std::move(rest);
      } else if (rest_) {
        rest_->put_after(std::move(rest));
      }
    } catch (const MissingColumn& missing) {
      if (options_.dead_letters.empty() || !hold(batch, missing.what())) throw;
      return {};
    } catch (const Fenced&) {
      throw;
    } catch (const OffsetsMoved&) {
      throw;
    } catch (const Error& error) {
      // A file that has gone missing may be one that an expiry has just deleted.
      const bool is_race = error.kind() == ErrorKind::Conflict ||
                           (attempt <= 2 && (error.kind() == ErrorKind::AlreadyExists ||
                                             error.kind() == ErrorKind::NotFound));
      if (!is_race || attempt == kMostAttempts) throw;
      if (options_.log) options_.log(std::format("Committing again: {}", error.what()));
    }
    runtime.sleep(static_cast<int64_t>(runtime.random() % (20 * attempt)));
  }
}

DecodedBatch Sink::decode_up_to_refusal(Batch& batch, const TableState& table) {
  while (batch.records > 0) {
    const bool is_secret = crypto::has_encryption(properties_of(table));
    DecodedBatch decoded =
        hiding_values(is_secret, [&] { return decoder_.decode(batch, table.metadata.get()); });
    const auto stopper = std::ranges::find_if(decoded.rejections, [&](const Rejection& one) {
      return one.needs_growth || options_.dead_letters.empty();
    });
    if (stopper == decoded.rejections.end()) return decoded;
    refusal_.emplace(
        ErrorKind::Invalid,
        std::format("{}: {}; {}", source_.place_of(*stopper->record, batch.form),
                    !is_secret ? stopper->reason
                    : stopper->needs_growth
                        ? "it needs a new column or a wider type"
                        : "it is a bad record, and the reason might quote what is encrypted",
                    stopper->needs_growth ? "alter the table, or pass --schema-changes evolve"
                                          : "--dead-letters TABLE sets such records aside"));
    // The types of a new table are not settled on a part of its first rows.
    batch.split_at(table.metadata || !source_.can_rewind() ? stopper->place : 0);
  }
  return {};
}

bool Sink::hold(Batch& batch, std::string_view reason) {
  constexpr int64_t kMostHeld = 10'000;
  if (!uuid_.empty() || !batch.may_wait || batch.records > kMostHeld) return false;
  if (options_.log) options_.log(std::format("Waiting for more records, since {}", reason));
  held_ = std::exchange(batch, {});
  return true;
}

Committed Sink::try_commit(Batch& batch) {
  const TableState table = load();
  progress_.check(table);
  DecodedBatch decoded = decode_up_to_refusal(batch, table);
  if (decoded.schema.fields.empty() && !decoded.is_delete.empty() &&
      hold(batch, "deletes and NULLs alone cannot create the table")) {
    return {};
  }
  if (decoded.has_times_far_ahead && !std::exchange(has_noted_times_, true)) {
    log({std::format("Times in {} are over a day ahead, and do not move the watermark",
                     options_.watermark)});
  }
  Committed result{.records = batch.records, .dead_letters = std::ssize(decoded.rejections)};
  std::erase_if(decoded.rejections,
                [&](const Rejection& one) { return one.place <= last_dead_letter_; });
  if (!decoded.rejections.empty()) {
    const TableId letters = TableId::parse(options_.dead_letters);
    if (add_dead_letters(catalog_, letters, source_, id_, properties_of(table),
                         decoded.rejections)) {
      result.tables.push_back(letters);
    }
    if (!source_.can_rewind()) last_dead_letter_ = decoded.rejections.back().place;
  }
  if (!table.metadata && decoded.schema.fields.empty()) return result;
  if (decoded.rows.empty() &&
      !progress_.would_change(table, {batch, decoded.event_times, decoder_.spellings()})) {
    return result;
  }
  // Deleted keys are noted under the table's UUID and its columns' ids, which only a commit
  // settles.
  if (decoded.roles.order && !has_key_and_order(table, decoded)) {
    commit_shape(table, decoded);
    return try_commit(batch);
  }
  commit_rows(table, batch, decoded, result);
  return result;
}

void Sink::shape_table(TableTransaction& transaction, const DecodedBatch& decoded,
                       std::vector<std::string>& notices) const {
  if (const MetadataPtr metadata = transaction.table().metadata) {
    std::vector<Alteration> growth = growth_of(metadata->schema().fields, decoded.schema.fields);
    std::ranges::transform(growth, std::back_inserter(notices), growth_notice);
    if (!growth.empty()) alter_table(transaction, std::move(growth));
    return;
  }
  Schema schema = decoded.schema;
  require_fields(schema.fields, decoded.roles.key);
  schema.identifier_field_ids = decoded.roles.key;
  Properties properties = streaming_properties(options_.properties);
  if (!decoded.roles.key.empty()) properties.emplace(kKeyIsEnforced, "true");
  if (decoded.roles.order) {
    // It throws at a column that cannot serve, before there is a table.
    std::ignore = TableKey(schema, decoded.roles.key, decoded.roles.order);
    properties.emplace(kOrderedBy, options_.order_by);
  }
  transaction.create(schema, {options_.partition_by, options_.sort_by, std::move(properties)});
  std::vector<std::string> columns;
  for (const Field& column : schema.fields)
    columns.push_back(column.name + ' ' + column.type.to_string());
  notices.push_back(std::format("Created the table {} ({})", id_.to_string(), join(columns, ", ")));
  for (const std::string& column : decoder_.columns_not_seen(schema)) {
    notices.push_back(
        std::format("No record has had the column {}, which an option names", column));
  }
}

void Sink::commit_shape(const TableState& table, const DecodedBatch& decoded) {
  std::vector<std::string> notices;
  change_or_create(catalog_, table, [&](TableTransaction& transaction) {
    shape_table(transaction, decoded, notices);
    if (table.metadata) {
      transaction.add(metadata_change([this](const TableState& now) {
        progress_.check(now);
        return std::vector<TableUpdate>();
      }));
    } else if (progress_.needs_claim()) {
      transaction.add(progress_.claim());
    }
  });
  if (!table.metadata) progress_.note_claimed();
  log(notices);
}

void Sink::commit_rows(const TableState& table, const Batch& batch, DecodedBatch& decoded,
                       Committed& result) {
  std::vector<std::string> notices;
  KeyKeeper::Work work;
  const bool is_keyed = !decoded.roles.key.empty() && !decoded.rows.empty();
  const TableState committed =
      change_or_create(catalog_, table, [&](TableTransaction& transaction) {
        shape_table(transaction, decoded, notices);
        check_watermark_is_plain(*transaction.table().metadata, decoded);
        check_whole_record_is_hidden(*transaction.table().metadata, options_.whole_record);
        std::unique_ptr<Change> snapshot = is_keyed
                                               ? keys_.snapshot(transaction, decoded, work)
                                               : append_snapshot(transaction.table(), decoded.rows);
        transaction.add(progress_.record(std::move(snapshot),
                                         {batch, decoded.event_times, decoder_.spellings()}));
      });
  uuid_ = committed.metadata->uuid;
  progress_.note_committed(batch);
  result.has_snapshot = true;
  result.watermark = Ledger::of(committed).watermark;
  if (is_keyed) result.keys = work.counts;
  if (work.side_table) result.tables.push_back(*work.side_table);
  if (!decoded.rows.empty()) result.tables.push_back(id_);
  log(notices);
}

void Sink::log(const std::vector<std::string>& lines) const {
  if (options_.log) std::ranges::for_each(lines, options_.log);
}

}  // namespace serac::ingestion
