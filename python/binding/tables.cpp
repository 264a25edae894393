#include "tables.h"

#include "streams.h"
#include "values.h"

namespace serac::python {
namespace {

using Stop = const std::stop_token&;
using Names = std::vector<std::string>;

/// Binds a member of Table that only reads.
template <typename Result, typename... Arguments>
auto getter(Result (Table::*member)(Arguments...) const) {
  return [member](const TableHandle& handle, Arguments... arguments) {
    const auto get = [&](const Table& table, Stop) { return (table.*member)(arguments...); };
    return to_python(handle.turn() ? read_table(handle, get) : get(handle.get(), {}));
  };
}

/// Binds one that commits, and takes no options.
template <typename... Arguments>
auto changer(void (Table::*member)(Arguments...)) {
  return [member](TableHandle& handle, Arguments... arguments) {
    change_table(handle, [&](Table& table, Stop) { (table.*member)(arguments...); });
  };
}

auto ref_changer(void (Table::*member)(const Ref&)) {
  return [member](TableHandle& handle, nb::handle ref) {
    changer(member)(handle, from_python<Ref>(ref));
  };
}

nb::object ask_scan(const TableHandle& handle, nb::handle given, const auto& ask) {
  const auto options = from_python<ScanOptions>(given);
  return to_python(read_table(handle, [&](const Table& table, Stop stop) {
    return std::invoke(ask, table.scan(with_stop(options, stop)));
  }));
}

/// It needs no turn, so other threads can read it while its transaction writes what they make of
/// it.
Table read_only(const TableHandle& handle) {
  if (!handle.turn()) return handle.get().read_only();
  return read_table(handle, [](const Table& table, Stop) { return table.read_only(); });
}

Stream open_rows(const TableHandle& handle, const auto& open) {
  const Table table = read_only(handle);
  return Stream::open({}, [&](Stop stop) { return open(table, stop); });
}

nb::object write(TableHandle& handle, nb::handle given, const auto& change) {
  const auto options = from_python<WriteOptions>(given);
  return to_python(change_table(handle, [&](Table& table, Stop stop) -> WriteResult {
    return change(table, with_stop(options, stop));
  }));
}

Alteration alteration_of(std::string_view kind, nb::handle members) {
  if (kind == "add") return from_python<AddColumn>(members);
  if (kind == "drop") return from_python<DropColumn>(members);
  if (kind == "rename") return from_python<RenameColumn>(members);
  if (kind == "move") return from_python<MoveColumn>(members);
  if (kind == "widen") return from_python<WidenColumn>(members);
  if (kind == "comment") return from_python<CommentColumn>(members);
  if (kind == "default") return from_python<SetDefault>(members);
  if (kind == "require") return from_python<SetRequired>(members);
  if (kind == "unite") return from_python<UnionByName>(members);
  if (kind == "identify") return from_python<SetIdentifierFields>(members);
  if (kind == "add_field") return from_python<AddPartitionField>(members);
  if (kind == "drop_field") return from_python<DropPartitionField>(members);
  if (kind == "sort") return from_python<SetSortOrder>(members);
  throw nb::value_error("there is no such alteration");
}

void bind_reads(nb::class_<TableHandle>& tables) {
  tables
      .def("scan_schema", [](const TableHandle& handle,
                             nb::handle given) { return ask_scan(handle, given, &Scan::schema); })
      .def("scan_count", [](const TableHandle& handle,
                            nb::handle given) { return ask_scan(handle, given, &Scan::count); })
      .def("scan_files", [](const TableHandle& handle,
                            nb::handle given) { return ask_scan(handle, given, &Scan::files); })
      .def("scan_tasks",
           [](const TableHandle& handle, nb::handle given, int64_t task_bytes) {
             return ask_scan(handle, given,
                             [&](const Scan& scan) { return split_scan(scan, task_bytes); });
           })
      .def("scan_rows",
           [](const TableHandle& handle, nb::handle given) {
             const auto options = from_python<ScanOptions>(given);
             return open_rows(handle, [&](const Table& table, Stop stop) {
               return table.scan(with_stop(options, stop)).read();
             });
           })
      .def(
          "read_task",
          [](const TableHandle& handle, const nb::bytes& bytes, const std::optional<Names>& names) {
            const Task task{text_of(bytes)};
            return open_rows(handle, [&](const Table& table, Stop stop) {
              return read_task(table, task, names, stop);
            });
          },
          nb::arg("task"), nb::arg("columns").none())
      .def("inspect",
           [](const TableHandle& handle, std::string_view name) {
             return open_rows(handle,
                              [&](const Table& table, Stop) { return table.inspect(name); });
           })
      .def("changes", [](const TableHandle& handle, nb::handle given) {
        const auto options = from_python<ChangeOptions>(given);
        return open_rows(handle, [&](const Table& table, Stop stop) {
          return table.changes(with_stop(options, stop));
        });
      });
}

void bind_writes(nb::class_<TableHandle>& tables) {
  using Options = const WriteOptions&;
  tables
      .def("append",
           [](TableHandle& handle, nb::handle source, nb::handle given) {
             Rows rows = take_rows(source);
             return write(handle, given, [&](Table& table, Options options) {
               return table.append(std::move(rows), options);
             });
           })
      .def("overwrite",
           [](TableHandle& handle, nb::handle source, std::string_view filter, nb::handle given) {
             Rows rows = take_rows(source);
             return write(handle, given, [&](Table& table, Options options) {
               return table.overwrite(std::move(rows), filter, options);
             });
           })
      .def("overwrite_partitions",
           [](TableHandle& handle, nb::handle source, nb::handle given) {
             Rows rows = take_rows(source);
             return write(handle, given, [&](Table& table, Options options) {
               return table.overwrite_partitions(std::move(rows), options);
             });
           })
      .def("upsert",
           [](TableHandle& handle, nb::handle source, const Names& key, nb::handle given) {
             Rows rows = take_rows(source);
             return write(handle, given, [&](Table& table, Options options) {
               return table.upsert(std::move(rows), key, options);
             });
           })
      .def("delete",
           [](TableHandle& handle, std::string_view filter, nb::handle given) {
             return write(handle, given, [&](Table& table, Options options) {
               return table.delete_where(filter, options);
             });
           })
      .def("update",
           [](TableHandle& handle, std::string_view filter, const Properties& values,
              nb::handle given) {
             return write(handle, given, [&](Table& table, Options options) {
               return table.update_where(filter, values, options);
             });
           })
      .def("write_files",
           [](const TableHandle& handle, nb::handle source) {
             Rows rows = take_rows(source);
             return to_python(read_table(handle, [&](const Table& table, Stop stop) {
               return write_files(table, std::move(rows), stop);
             }));
           })
      .def("commit_files",
           [](TableHandle& handle, nb::handle lists, uint8_t mode, nb::handle given) {
             const std::vector<WrittenFiles> files = written_files_of(lists);
             return write(handle, given, [&](Table& table, Options options) {
               return commit_files(table, files, CommitMode{mode}, options);
             });
           });
}

}  // namespace

nb::class_<TableHandle> bind_tables(nb::module_& module) {
  nb::class_<TableHandle> tables(module, "Table");
  tables
      .def_static("open",
                  [](const std::string& location, const Properties& conf) {
                    return TableHandle(call_or_leave([=] { return Table::open(location, conf); }));
                  })
      .def("read_only", [](const TableHandle& handle) { return TableHandle(read_only(handle)); })
      .def("assign",
           [](TableHandle& handle, const TableHandle& other) { handle.get() = other.get(); })
      .def("name", getter(&Table::name))
      .def("location", getter(&Table::location))
      .def("metadata_location", getter(&Table::metadata_location))
      .def("format_version", getter(&Table::format_version))
      .def("schema", getter(&Table::schema))
      .def("properties", getter(&Table::properties))
      .def("partitioned_by", getter(&Table::partitioned_by))
      .def("sorted_by", getter(&Table::sorted_by))
      .def("current_snapshot", getter(&Table::current_snapshot))
      .def("snapshots", getter(&Table::snapshots))
      .def("refs", getter(&Table::refs))
      .def("refresh",
           [](TableHandle& handle) {
             if (handle.turn()) return changer(&Table::refresh)(handle);
             handle.get() = call_or_leave([table = handle.get()]() mutable {
               table.refresh();
               return table;
             });
           })
      .def("update_properties", changer(&Table::update_properties))
      .def("create_ref", ref_changer(&Table::create_ref))
      .def("drop_ref", changer(&Table::drop_ref))
      .def("fast_forward", changer(&Table::fast_forward))
      .def("roll_back_to", changer(&Table::roll_back_to))
      .def("roll_back_to_time", changer(&Table::roll_back_to_time))
      .def("set_current_snapshot", changer(&Table::set_current_snapshot))
      .def("cherry_pick", changer(&Table::cherry_pick))
      .def("alter", [](TableHandle& handle, nb::handle given) {
        std::vector<Alteration> changes;
        for (const nb::handle one : given) {
          changes.push_back(alteration_of(nb::cast<std::string>(one["kind"]), one));
        }
        changer (&Table::alter)(handle, changes);
      });
  bind_reads(tables);
  bind_writes(tables);
  return tables;
}

}  // namespace serac::python
