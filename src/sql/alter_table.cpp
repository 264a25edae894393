#include "sql/alter_table.h"

#include <format>
#include <functional>
#include <optional>
#include <utility>

#include "base/error.h"
#include "commit/alterations.h"
#include "commit/multi_table_transaction.h"
#include "commit/ref_changes.h"
#include "sql/lookup.h"
#include "sql/names.h"

namespace serac::sql {
namespace {

std::string ref_text(const std::string& name, bool is_tag) {
  return std::format("{} {}", is_tag ? "tag" : "branch", quote_name_if_needed(name));
}

class Actions {
 public:
  Actions(Engine& engine, TableId id) : engine_(engine), id_(std::move(id)) {}

  std::string operator()(const ChangeDefinition& change) {
    return transact([&](TableTransaction& table) {
      for (const std::string& key : change.unset) {
        if (change.if_exists || table.table().metadata->properties.contains(key)) continue;
        fail(ErrorKind::NotFound, "table {} has no property '{}'", id_.to_string(), key);
      }
      if (!change.alterations.empty()) alter_table(table, change.alterations, seen_);
      if (!change.set.empty() || !change.unset.empty()) {
        table.update_properties(change.set, change.unset);
      }
      return "Altered table " + id_.to_string();
    });
  }

  std::string operator()(const DefineRef& define) {
    using Mode = DefineRef::Mode;
    const Ref& ref = define.ref;
    return transact([&](TableTransaction& table) {
      const bool exists = table.table().metadata->refs.contains(ref.name);
      const std::string text = ref_text(ref.name, ref.is_tag);
      if (exists && define.mode == Mode::CreateIfMissing) {
        check_has_ref(table.table(), ref.name, ref.is_tag);
        return std::format("Table {} already has the {}", id_.to_string(), text);
      }
      const bool replaces =
          define.mode == Mode::Replace || (exists && define.mode == Mode::CreateOrReplace);
      replaces ? replace_ref(table, ref) : create_ref(table, ref);
      return std::format("{} {} of {}", replaces ? "Replaced" : "Created", text, id_.to_string());
    });
  }

  std::string operator()(const DropRef& drop) {
    return transact([&](TableTransaction& table) {
      const std::string text = ref_text(drop.name, drop.is_tag);
      if (drop.if_exists && !table.table().metadata->refs.contains(drop.name)) {
        return std::format("Table {} has no {}", id_.to_string(), text);
      }
      check_has_ref(table.table(), drop.name, drop.is_tag);
      drop_ref(table, drop.name);
      return std::format("Dropped {} of {}", text, id_.to_string());
    });
  }

  std::string operator()(const RenameTable& rename) const {
    engine_.check_outside_transaction();
    const TableId new_id = Lookup(engine_).renamed_id(id_, rename.new_name);
    engine_.catalog()->rename_table(id_, new_id);
    return std::format("Renamed table {} to {}", id_.to_string(), new_id.to_string());
  }

 private:
  std::string transact(const std::function<std::string(TableTransaction&)>& change) {
    std::string done;
    engine_.transact([&](MultiTableTransaction& tables) {
      TableTransaction& table = tables.of_existing(id_);
      if (!seen_) seen_ = table.table().metadata;
      if (!seen_->uuid.empty() && seen_->uuid != table.table().metadata->uuid) {
        fail(ErrorKind::Conflict, "another writer dropped {} meanwhile", id_.to_string());
      }
      table.all_or_none([&] { done = change(table); });
    });
    return done;
  }

  Engine& engine_;
  TableId id_;
  /// The table as the statement's first run found it, which is what its names mean.
  MetadataPtr seen_;
};

}  // namespace

std::string run_alter_table(Engine& engine, const AlterTable& statement) {
  const Lookup lookup(engine);
  if (statement.if_exists && !lookup.find_table_id(statement.name)) {
    return std::format("There is no table {}", dotted_name(statement.name));
  }
  return std::visit(Actions(engine, lookup.load_table_id(statement.name)), statement.action);
}

}  // namespace serac::sql
