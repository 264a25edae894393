#include "tables.h"
#include "values.h"

namespace serac::python {
namespace {

template <typename Result, typename Options>
auto job(Result (*run)(Table&, const Options&)) {
  return [run](TableHandle& handle, nb::handle given) {
    const auto options = from_python<Options>(given);
    return to_python(change_table(handle, [&](Table& table, const std::stop_token& stop) {
      return run(table, with_stop(options, stop));
    }));
  };
}

}  // namespace

void bind_maintenance(nb::class_<TableHandle>& table) {
  using Stop = const std::stop_token&;
  table.def("rewrite_data_files", job(rewrite_data_files))
      .def("rewrite_position_delete_files", job(rewrite_position_delete_files))
      .def("expire_snapshots", job(expire_snapshots))
      .def("rewrite_manifests",
           [](TableHandle& handle) {
             return to_python(change_table(handle, [](Table& table, Stop stop) {
               return rewrite_manifests(table, {.stop = stop});
             }));
           })
      .def(
          "remove_orphan_files",
          [](TableHandle& handle, std::optional<int64_t> older_than_ms, bool dry_run) {
            return change_table(handle, [&](Table& table, Stop stop) {
              const OrphanOptions options{
                  .older_than_ms = older_than_ms, .dry_run = dry_run, .stop = stop};
              std::vector<std::string> locations;
              for (StoredFile& file : remove_orphan_files(table, options)) {
                locations.push_back(std::move(file.location));
              }
              return locations;
            });
          },
          nb::arg("older_than_ms").none(), nb::arg("dry_run"))
      .def("compute_table_stats",
           [](TableHandle& handle, const std::vector<std::string>& columns) {
             change_table(handle, [&](Table& table, Stop stop) {
               compute_table_stats(table, {.columns = columns, .stop = stop});
             });
           })
      .def("maintain",
           [](TableHandle& handle, bool dry_run) {
             std::vector<Finding> findings;
             const auto report = [&](const Finding& finding) { findings.push_back(finding); };
             change_table(handle, [&](Table& table, Stop stop) {
               maintain(table, {dry_run, report, stop});
             });
             return to_python(findings);
           })
      .def("verify",
           [](const TableHandle& handle, bool deep) {
             return to_python(read_table(handle, [&](const Table& table, Stop stop) {
               return verify(table, {deep, stop}).problems;
             }));
           })
      .def("add_files", [](TableHandle& handle, nb::handle given) {
        const auto source = from_python<HiveFolder>(given);
        return to_python(change_table(
            handle, [&](Table& table, Stop stop) { return add_files(table, source, stop); }));
      });
}

}  // namespace serac::python
