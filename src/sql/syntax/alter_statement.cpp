#include "sql/syntax/alter_statement.h"

#include <array>
#include <string_view>
#include <utility>

#include "base/error.h"

namespace serac::sql {
namespace {

ChangeDefinition only(Alteration alteration) { return {.alterations = {std::move(alteration)}}; }

std::vector<std::string> column_names(Tokens& tokens) {
  std::vector<std::string> columns;
  const bool in_parentheses = tokens.accept("(");
  do {
    columns.push_back(dotted_name(tokens.dotted_name()));
  } while (tokens.accept(","));
  if (in_parentheses) tokens.expect(")");
  return columns;
}

ChangeDefinition write_order(Tokens& tokens) {
  bool by_partition = tokens.accept("DISTRIBUTED BY PARTITION");
  const bool locally = tokens.accept("LOCALLY ORDERED BY");
  std::string order;
  if (locally || tokens.accept("ORDERED BY")) {
    order = balanced_text(tokens, "a column", "DISTRIBUTED");
  } else if (!tokens.accept("UNORDERED") && !by_partition) {
    tokens.fail_expecting("ORDERED BY, LOCALLY ORDERED BY, UNORDERED or DISTRIBUTED BY PARTITION");
  }
  by_partition = by_partition || tokens.accept("DISTRIBUTED BY PARTITION");
  ChangeDefinition change = only(SetSortOrder{order});
  // Spark's writers read this, and its statement sets it in the same way.
  if (by_partition || !locally) {
    change.set["write.distribution-mode"] = by_partition    ? "hash"
                                            : order.empty() ? "none"
                                                            : "range";
  }
  return change;
}

ChangeDefinition unset_properties(Tokens& tokens) {
  ChangeDefinition change{.if_exists = tokens.accept("IF EXISTS")};
  change.unset = property_keys(tokens);
  return change;
}

int64_t duration_ms(Tokens& tokens) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, int64_t>>(
      {{"DAY", 86'400'000}, {"HOUR", 3'600'000}, {"MINUTE", 60'000}});
  const int64_t count = tokens.integer();
  for (const auto& [unit, ms] : kUnits) {
    if (!tokens.accept(unit) && !tokens.accept(std::string(unit) + 'S')) continue;
    int64_t total = 0;
    if (__builtin_mul_overflow(count, ms, &total)) {
      fail(ErrorKind::Invalid, "{} {}S is too long a time", count, unit);
    }
    return total;
  }
  tokens.fail_expecting("DAYS, HOURS or MINUTES");
}

void snapshot_retention(Tokens& tokens, Ref& ref) {
  if (tokens.peek(1).is("SNAPSHOTS") || tokens.peek(1).is("SNAPSHOT")) {
    const int64_t count = tokens.integer();
    if (!std::in_range<int32_t>(count))
      fail(ErrorKind::Invalid, "{} snapshots are too many", count);
    ref.min_snapshots_to_keep = static_cast<int32_t>(count);
    tokens.next();
    if (tokens.at_end()) return;
  }
  ref.max_snapshot_age_ms = duration_ms(tokens);
}

DefineRef define_ref(Tokens& tokens, DefineRef::Mode mode) {
  const bool is_tag = tokens.accept("TAG");
  if (!is_tag && !tokens.accept("BRANCH")) tokens.fail_expecting("BRANCH or TAG");
  if (tokens.accept("IF NOT EXISTS")) {
    if (mode != DefineRef::Mode::Create) {
      fail(ErrorKind::Invalid, "REPLACE and IF NOT EXISTS exclude each other");
    }
    mode = DefineRef::Mode::CreateIfMissing;
  }
  Ref ref{.name = tokens.name(), .is_tag = is_tag};
  if (tokens.accept("AS OF VERSION")) ref.snapshot_id = tokens.integer();
  if (tokens.accept("RETAIN")) ref.max_ref_age_ms = duration_ms(tokens);
  if (tokens.accept("WITH SNAPSHOT RETENTION")) snapshot_retention(tokens, ref);
  return {std::move(ref), mode};
}

TableAction drop(Tokens& tokens) {
  if (tokens.accept("PARTITION FIELD")) {
    return only(DropPartitionField{balanced_text(tokens, "a partition field", "AS")});
  }
  if (tokens.accept("IDENTIFIER FIELDS")) return only(DropIdentifierFields{column_names(tokens)});
  const bool is_tag = accept_before_name(tokens, "TAG");
  if (!is_tag && !accept_before_name(tokens, "BRANCH")) {
    return ChangeDefinition{parse_dropped_columns(tokens)};
  }
  const bool if_exists = tokens.accept("IF EXISTS");
  return DropRef{tokens.name(), is_tag, if_exists};
}

TableAction replace(Tokens& tokens) {
  if (tokens.accept("COLUMNS")) {
    fail(ErrorKind::Unsupported,
         "REPLACE COLUMNS is not supported, since it would empty every column; add and drop "
         "columns one by one");
  }
  if (!tokens.accept("PARTITION FIELD")) return define_ref(tokens, DefineRef::Mode::Replace);
  std::string field = balanced_text(tokens, "a partition field", "WITH");
  tokens.expect("WITH");
  return only(ReplacePartitionField{std::move(field), balanced_text(tokens, "a partition field")});
}

}  // namespace

TableAction parse_table_action(Tokens& tokens) {
  using Mode = DefineRef::Mode;
  if (tokens.accept("ADD PARTITION FIELD")) {
    return only(AddPartitionField{balanced_text(tokens, "a partition field")});
  }
  if (tokens.accept("ADD")) return ChangeDefinition{parse_added_columns(tokens)};
  if (tokens.accept("DROP")) return drop(tokens);
  if (tokens.accept("RENAME TO")) return RenameTable{tokens.dotted_name()};
  if (tokens.accept("RENAME")) return ChangeDefinition{parse_renamed_column(tokens)};
  if (tokens.accept("ALTER") || tokens.accept("CHANGE")) {
    return ChangeDefinition{parse_altered_columns(tokens)};
  }
  if (tokens.accept("CREATE OR REPLACE")) return define_ref(tokens, Mode::CreateOrReplace);
  if (tokens.accept("CREATE")) return define_ref(tokens, Mode::Create);
  if (tokens.accept("REPLACE")) return replace(tokens);
  if (tokens.accept("WRITE")) return write_order(tokens);
  if (tokens.accept("SET IDENTIFIER FIELDS"))
    return only(SetIdentifierFields{column_names(tokens)});
  if (tokens.accept("UNSET TBLPROPERTIES")) return unset_properties(tokens);
  if (!tokens.accept("SET TBLPROPERTIES")) {
    tokens.fail_expecting(
        "ADD, DROP, RENAME, ALTER, CREATE, REPLACE, WRITE, SET IDENTIFIER FIELDS, SET "
        "TBLPROPERTIES or UNSET TBLPROPERTIES");
  }
  ChangeDefinition change;
  property_list(tokens, change.set);
  return change;
}

}  // namespace serac::sql
