#include "sql/materialized/refresh.h"

#include <algorithm>
#include <format>

#include "base/error.h"
#include "base/properties.h"
#include "base/wording.h"
#include "commit/table_transaction.h"
#include "crypto/column_keys.h"
#include "spec/layout_text.h"
#include "spec/schema.h"
#include "spec/write_order.h"
#include "sql/materialized/group_refresh.h"
#include "sql/materialized/projection.h"
#include "sql/materialized/tally_json.h"
#include "sql/types.h"

namespace serac::sql {
namespace {

constexpr const char* kTallyLimitProperty = "serac.materialized-view.max-tally-bytes";
constexpr int64_t kDefaultTallyLimit = int64_t{64} << 10;

/// Fails at commit unless the table still has the definition, the record, the columns and the rows
/// of `seen`.
std::unique_ptr<Change> unless_changed_since(const TableState& seen) {
  return metadata_change([seen](const TableState& now) {
    const TableMetadata& then = *seen.metadata;
    const TableMetadata& metadata = *now.metadata;
    if (!has_definition(metadata) || Definition::of(now) != Definition::of(seen) ||
        find_property(metadata.properties, kRecordProperty) !=
            find_property(then.properties, kRecordProperty) ||
        field_ids_of(metadata) != field_ids_of(then) ||
        !has_rows_of(metadata, metadata.current_snapshot(), id_of(then.current_snapshot()))) {
      fail(ErrorKind::Conflict, "another writer refreshed or changed {} meanwhile",
           now.id.to_string());
    }
    return std::vector<TableUpdate>();
  });
}

/// A rewritten query can fail on a value that the user's never evaluates, as in a group that HAVING
/// hides. So such a failure of `work` is only an obstacle.
template <typename Work>
auto unless_a_value_fails(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Invalid && error.kind() != ErrorKind::Unsupported) throw;
    const std::string_view message = error.what();
    return std::unexpected(
        std::format("an incremental refresh failed: {}", message.substr(0, message.find('\n'))));
  }
}

/// The result's partitioning and sort order, for a table of other columns. Throws unless they fit.
TableOptions kept_layout(const TableState& result, const Columns& columns) {
  const TableMetadata& metadata = *result.metadata;
  int32_t last_id = 0;
  const Schema schema = with_fresh_ids(to_iceberg(columns.names, columns.types), last_id, nullptr);
  const auto fitting = [&](std::string_view what, std::string text, const auto& parse) {
    try {
      parse(text, schema);
    } catch (const Error& error) {
      fail(ErrorKind::Invalid,
           "the materialized view {} cannot keep its {} ({}) with the columns that its query now "
           "gives: {}; define it again with CREATE OR REPLACE MATERIALIZED VIEW",
           result.id.to_string(), what, text, std::string_view(error.what()));
    }
    return text;
  };
  return {.partition_by =
              fitting("partitioning", format_partition_spec(metadata.spec(), metadata.schema()),
                      parse_partition_spec),
          .sort_by = fitting("sort order", format_write_order(metadata), parse_write_order)};
}

}  // namespace

Refresh::Refresh(Engine& engine, TableTransaction& result, Definition definition)
    : engine_(engine),
      result_(result),
      name_(result.table().id.to_string()),
      definition_(std::move(definition)),
      settings_(engine, definition_),
      query_(definition_.parse(engine, result.table().id)),
      inputs_(inputs_of(engine, *query_)),
      record_(Record::of(definition_, inputs_)) {
  const TableId id = result.table().id;
  if (std::ranges::any_of(inputs_.sources,
                          [&](const Source& source) { return source.relation.table.id == id; })) {
    fail(ErrorKind::Invalid, "the materialized view {} would read itself", name_);
  }
}

int64_t Refresh::define(TableOptions options) {
  const Schema schema = to_iceberg(inputs_.columns.names, inputs_.columns.types);
  refuse_names_alike(schema.fields);
  options.properties = overlaid(options.properties, definition_.as_properties());
  result_.create_or_replace(schema, options);
  return write_all_rows();
}

std::string Refresh::as_needed() {
  const TableState result = result_.table();
  const Staleness staleness = compare_with_record(*result.metadata, definition_, inputs_);
  if (staleness.kind == Staleness::Kind::Behind) {
    const IfIncremental<std::string> done = apply_changes();
    return done ? *done : recompute(staleness.reason + ", and " + done.error());
  }
  if (staleness.kind != Staleness::Kind::Fresh) return recompute(staleness.reason);

  // Moves the record past compactions, so that the snapshots before them are free to expire.
  const Record recorded = Record::read(*result.metadata).value();
  if (may_keep_tallies()) record_.tallies = recorded.tallies;
  record_.describe(*result.metadata);
  if (record_.to_json() != recorded.to_json()) {
    result_.add(unless_changed_since(result));
    write_record();
  }
  return std::format("Materialized view {} is up to date", name_);
}

std::string Refresh::recompute(const std::string& reason) {
  const TableState result = result_.table();
  const TableMetadata& metadata = *result.metadata;
  result_.add(unless_changed_since(result));
  const int64_t rows = has_columns(metadata, inputs_.columns)
                           ? write_all_rows()
                           : define(kept_layout(result, inputs_.columns));
  return std::format("Recomputed {} with {}, as {}", name_, counted(rows, "row"), reason);
}

IfIncremental<std::string> Refresh::apply_changes() {
  const TableState result = result_.table();
  std::optional<ResultEdit> edit;
  const IfIncremental<std::string> remark = unless_a_value_fails([&] { return work_out(edit); });
  if (!remark) return remark;
  keep_tallies();
  result_.add(unless_changed_since(result));
  edit->stage(result_);
  write_record();
  return std::format("Refreshed {} incrementally from the changes to {}: {} removed and {} added{}",
                     name_, inputs_.sources[0].relation.name(), counted(edit->removed(), "row"),
                     edit->added(), *remark);
}

IfIncremental<std::string> Refresh::work_out(std::optional<ResultEdit>& edit) {
  const Record recorded = Record::read(*result_.table().metadata).value();
  const IfIncremental<SingleTableQuery> query = as_single_table(engine_, *query_, inputs_);
  if (!query) return std::unexpected(query.error());
  const IfIncremental<SourceChanges> changes =
      SourceChanges::since(inputs_.sources[0], recorded.sources[0].snapshot_id);
  if (!changes) return std::unexpected(changes.error());

  edit.emplace(engine_, result_.table());
  std::string remark;
  if (query->key_places) {
    const IfIncremental<Grouping> grouping = Grouping::of(engine_, *query);
    if (!grouping) return std::unexpected(grouping.error());
    const auto [tallies, rescanned] =
        refresh_groups(engine_, *grouping, *changes,
                       tallies_from_json(engine_, *grouping, recorded.tallies), *edit);
    tallies_ = tallies;
    if (rescanned > 0)
      remark = std::format(", after reading {} again", counted(rescanned, "group"));
  } else if (!refresh_projection(engine_, *query, *changes, *edit)) {
    return std::unexpected("a row to remove was not found");
  }
  return remark;
}

IfIncremental<Node> Refresh::rows_from_tallies() {
  const IfIncremental<SingleTableQuery> query = as_single_table(engine_, *query_, inputs_);
  if (!query) return std::unexpected(query.error());
  if (!query->key_places) return std::unexpected("its query does not group");
  const IfIncremental<Grouping> grouping = Grouping::of(engine_, *query);
  if (!grouping) return std::unexpected(grouping.error());
  const HeldRows tallies = HeldRows::of(engine_, grouping->names, grouping->tally_query->Copy());
  // Held, so that any failure comes before the write, which could abort the transaction.
  const HeldRows rows = HeldRows::of(engine_, numbered("c", inputs_.columns.names.size()),
                                     grouping->result_of(tallies.node()));
  tallies_ = tallies;
  return rows.node();
}

int64_t Refresh::write_all_rows() {
  Node rows = unless_a_value_fails([&] { return rows_from_tallies(); }).value_or(query_->Copy());
  keep_tallies();
  const int64_t count = engine_.overwrite(as_statement(std::move(rows)), result_);
  write_record();
  return count;
}

bool Refresh::may_keep_tallies() {
  const auto is_encrypted = [](const Source& source) {
    return crypto::has_encryption(source.relation.table.metadata->properties);
  };
  return !crypto::has_encryption(result_.table().metadata->properties) &&
         std::ranges::none_of(inputs_.sources, is_encrypted);
}

void Refresh::keep_tallies() {
  if (!tallies_ || !may_keep_tallies()) return;
  const Properties& properties = result_.table().metadata->properties;
  record_.tallies = tallies_to_json(
      *tallies_, size_property(properties, kTallyLimitProperty, kDefaultTallyLimit));
}

void Refresh::write_record() {
  // A snapshot keeps its id if the commit has to build it again.
  record_.describe(*result_.table().metadata);
  result_.update_properties({{kRecordProperty, record_.to_json()}});
}

}  // namespace serac::sql
