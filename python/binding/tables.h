#pragma once

#include "calls.h"
#include "serac/table.h"

namespace serac::python {

using TableHandle = Handle<Table>;

/// Runs `work(table, stop)` on a copy, since other threads may use the handle once the GIL is gone.
template <typename Work>
auto read_table(const TableHandle& handle, Work work) {
  return call(handle.turn(),
              [&, table = handle.get()](const std::stop_token& stop) { return work(table, stop); });
}

/// The same, and the handle moves to the version that the copy ends at.
template <typename Work>
auto change_table(TableHandle& handle, Work work) {
  Table table = handle.get();
  const auto on_copy = [&](const std::stop_token& stop) { return work(table, stop); };
  if constexpr (std::is_void_v<decltype(on_copy({}))>) {
    call(handle.turn(), on_copy);
    handle.get() = table;
  } else {
    auto result = call(handle.turn(), on_copy);
    handle.get() = table;
    return result;
  }
}

nb::class_<TableHandle> bind_tables(nb::module_& module);
void bind_maintenance(nb::class_<TableHandle>& table);
void bind_catalogs(nb::module_& module);

}  // namespace serac::python
