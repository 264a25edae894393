#pragma once

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <format>
#include <string_view>
#include <tuple>

#include "calls.h"
#include "serac/serac.h"

// The library's structs as dicts, with the members' names as keys.

/// Lists all of a struct's members, in order.
#define SERAC_MEMBERS(Struct, ...)                                           \
  inline auto named_members(Struct& whole) {                                 \
    auto& [__VA_ARGS__] = whole;                                             \
    return std::pair(std::string_view(#__VA_ARGS__), std::tie(__VA_ARGS__)); \
  }

namespace serac {

SERAC_MEMBERS(Field, name, type, required, doc, initial_default, write_default, id)
SERAC_MEMBERS(CatalogAddress, name, settings)
SERAC_MEMBERS(TableOptions, partition_by, sort_by, properties, location)
SERAC_MEMBERS(ScanOptions, filter, columns, snapshot_id, ref, as_of_ms, appended_after, limit, stop)
SERAC_MEMBERS(PlannedFile, location, rows, bytes, delete_files)
SERAC_MEMBERS(SnapshotInfo, snapshot_id, parent_snapshot_id, timestamp_ms, summary)
SERAC_MEMBERS(WriteOptions, branch, wap_id, summary, stop)
SERAC_MEMBERS(WriteResult, rows_inserted, rows_updated, rows_deleted, replaced_partitions)
SERAC_MEMBERS(Ref, name, snapshot_id, is_tag, max_ref_age_ms, min_snapshots_to_keep,
              max_snapshot_age_ms)
SERAC_MEMBERS(ChangeOptions, after, until, ref, pair_updates, key, net, stop)

SERAC_MEMBERS(ColumnPosition, first, after)
SERAC_MEMBERS(AddColumn, column, type, required, default_value, doc, position, if_not_exists)
SERAC_MEMBERS(DropColumn, column, if_exists)
SERAC_MEMBERS(RenameColumn, column, new_name)
SERAC_MEMBERS(MoveColumn, column, position)
SERAC_MEMBERS(WidenColumn, column, type)
SERAC_MEMBERS(CommentColumn, column, doc)
SERAC_MEMBERS(SetDefault, column, value)
SERAC_MEMBERS(SetRequired, column, required)
SERAC_MEMBERS(UnionByName, schema)
SERAC_MEMBERS(SetIdentifierFields, columns)
SERAC_MEMBERS(AddPartitionField, field)
SERAC_MEMBERS(SetSortOrder, order)
SERAC_MEMBERS(DropPartitionField, field)

SERAC_MEMBERS(Workers, run, task_bytes)
SERAC_MEMBERS(RewriteOptions, filter, sort_by, branch, options, workers, stop)
SERAC_MEMBERS(RewriteResult, rewritten_files, rewritten_bytes, added_files, added_bytes,
              failed_files, removed_delete_files)
SERAC_MEMBERS(ExpiryOptions, older_than_ms, retain_last, snapshot_ids, only_ids, clean_metadata,
              stop)
SERAC_MEMBERS(ExpiryResult, snapshots, data_files, position_delete_files, equality_delete_files,
              manifests, manifest_lists, statistics_files, bytes)
SERAC_MEMBERS(Finding, kind, message, statement, is_automatic)
SERAC_MEMBERS(Verification::Problem, location, message)
SERAC_MEMBERS(HiveFolder, path, columns, serde, partition_filter, again, ignore_changes)
SERAC_MEMBERS(MigrationOptions, rewrite, deep, partition_by, sort_by, properties, workers, stop)
SERAC_MEMBERS(MigratedPartition, name, files, rows)
SERAC_MEMBERS(MigrationResult, created_table, files, rows, source_bytes, table_bytes,
              files_taken_before, partitions, notices)

}  // namespace serac

namespace serac::python {

template <typename T>
concept HasMembers = requires(T& value) { named_members(value); };

void for_each_member(HasMembers auto& whole, auto visit) {
  auto [names, members] = named_members(whole);
  const auto next_name = [&names] {
    const size_t comma = names.find(", ");
    std::string name(names.substr(0, comma));
    names.remove_prefix(comma == std::string_view::npos ? names.size() : comma + 2);
    return name;
  };
  std::apply([&](auto&... member) { (visit(next_name(), member), ...); }, members);
}

inline std::string text_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

inline nb::object to_python(const Type& type) { return nb::cast(type.to_string()); }
inline nb::object to_python(const Task& task) {
  return nb::bytes(task.bytes.data(), task.bytes.size());
}
inline nb::object to_python(const WrittenFiles& files) {
  return nb::bytes(files.bytes.data(), files.bytes.size());
}
template <typename T>
nb::object to_python(const std::vector<T>& values);

template <typename T>
nb::object to_python(T value) {
  if constexpr (HasMembers<T>) {
    nb::dict members;
    for_each_member(value, [&](const std::string& name, auto& member) {
      members[name.c_str()] = to_python(std::move(member));
    });
    return members;
  } else {
    return nb::cast(std::move(value));
  }
}

template <typename T>
nb::object to_python(const std::vector<T>& values) {
  nb::list list;
  for (const T& value : values) list.append(to_python(value));
  return list;
}

template <typename T>
nb::object to_python(std::optional<T> value) {
  return value ? to_python(*std::move(value)) : nb::none();
}

inline std::vector<WrittenFiles> written_files_of(nb::handle lists) {
  std::vector<WrittenFiles> written;
  for (const nb::handle list : lists) written.emplace_back(text_of(nb::cast<nb::bytes>(list)));
  return written;
}

template <HasMembers T>
T from_python(nb::handle members);

template <typename T>
void assign(const std::string& name, nb::handle given, T& member) {
  if constexpr (std::same_as<T, Type>) {
    member = Type::parse(nb::cast<std::string_view>(given));
  } else if constexpr (std::same_as<T, decltype(Workers::run)>) {
    // Not owned: the call's arguments keep it alive.
    member = [given](const std::vector<Task>& tasks) {
      const nb::gil_scoped_acquire acquired;
      return written_files_of(given(to_python(tasks)));
    };
  } else if constexpr (HasMembers<T>) {
    member = from_python<T>(given);
  } else if constexpr (!std::same_as<T, std::stop_token>) {
    if (!nb::try_cast(given, member, !nb::isinstance<nb::str>(given))) {
      throw nb::type_error(std::format("{} cannot be {}", name, nb::repr(given).c_str()).c_str());
    }
  }
}

/// A member that is absent or None keeps its default.
template <HasMembers T>
T from_python(nb::handle members) {
  T whole{};
  for_each_member(whole, [&](const std::string& name, auto& member) {
    const nb::object given = members.attr("get")(name);
    if (!given.is_none()) assign(name, given, member);
  });
  return whole;
}

/// Options, with the stop token of their call.
template <typename Options>
Options with_stop(Options options, const std::stop_token& stop) {
  options.stop = stop;
  return options;
}

}  // namespace serac::python
