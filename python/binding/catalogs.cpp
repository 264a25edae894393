#include "serac/session.h"
#include "streams.h"
#include "tables.h"
#include "values.h"

namespace serac::python {
namespace {

using CatalogHandle = Handle<Catalog>;
/// Empty once it has ended.
using TransactionHandle = Handle<std::optional<Transaction>>;

TableHandle for_python(Table table) { return TableHandle(std::move(table)); }
template <typename T>
T for_python(T value) {
  return value;
}

/// These two bind a member of Catalog: one that changes it, and one that asks it about a name.
template <typename Result, typename... Arguments>
auto on_catalog(Result (Catalog::*member)(Arguments...)) {
  return [member](const CatalogHandle& handle, Arguments... arguments) {
    const auto work = [&](const std::stop_token&) { return (handle.get().*member)(arguments...); };
    if constexpr (std::is_void_v<Result>) {
      call({}, work);
    } else {
      return for_python(call({}, work));
    }
  };
}
template <typename Result>
auto on_catalog(Result (Catalog::*member)(std::string_view) const) {
  return [member](const CatalogHandle& handle, const std::string& name) {
    return for_python(
        call_or_leave([=, catalog = handle.get()] { return (catalog.*member)(name); }));
  };
}

Turn new_turn() { return std::make_shared<std::recursive_mutex>(); }

auto in_transaction(const TransactionHandle& handle, const auto& work) {
  return call(handle.turn(), [&](const std::stop_token& stop) {
    if (!handle.get()) throw Error(ErrorKind::Invalid, "the transaction has ended");
    return work(*handle.get(), stop);
  });
}

struct NotingSession {
  explicit NotingSession(const Catalog& catalog)
      : session(catalog,
                {.notice = [this](std::string_view text) { notices.emplace_back(text); }}) {}

  std::vector<std::string> notices;
  Session session;
};
using SessionHandle = Handle<std::shared_ptr<NotingSession>>;

Stream query(const SessionHandle& handle, std::string_view sql) {
  struct Running {
    std::shared_ptr<NotingSession> owner;
    std::optional<std::stop_callback<std::function<void()>>> cancel{};
  };
  const auto running = std::make_shared<Running>(handle.get());
  Stream stream = Stream::open(handle.turn(), [&](const std::stop_token& stop) {
    Session& session = running->owner->session;
    if (stop.stop_requested()) throw Error(ErrorKind::Cancelled, "cancelled");
    running->cancel.emplace(stop, [&session] { session.cancel(); });
    return session.query(sql);
  });
  stream.keep(running);
  return stream;
}

void bind_transactions(nb::module_& module) {
  using Stop = const std::stop_token&;
  nb::class_<TransactionHandle>(module, "Transaction")
      .def("load_table",
           [](const TransactionHandle& handle, std::string_view name) {
             const auto load = [&](Transaction& open, Stop) { return open.load_table(name); };
             return TableHandle(in_transaction(handle, load), handle.turn());
           })
      .def("join",
           [](const TransactionHandle& handle, const TableHandle& table) {
             const auto join = [at = table.get()](Transaction& open, Stop) {
               return open.join(at);
             };
             return TableHandle(in_transaction(handle, join), handle.turn());
           })
      .def("create_table",
           [](const TransactionHandle& handle, std::string_view name, const Schema& schema,
              nb::handle given) {
             const auto options = from_python<TableOptions>(given);
             const auto create = [&](Transaction& open, Stop) {
               return open.create_table(name, schema, options);
             };
             return TableHandle(in_transaction(handle, create), handle.turn());
           })
      .def("commit",
           [](const TransactionHandle& handle) {
             in_transaction(handle, [&](Transaction& open, Stop stop) {
               Transaction ending = std::move(open);
               handle.get().reset();
               ending.commit(stop);
             });
           })
      .def("is_open",
           [](const TransactionHandle& handle) {
             return call(handle.turn(), [&](Stop) { return handle.get().has_value(); });
           })
      .def("roll_back", [](const TransactionHandle& handle) {
        call(handle.turn(), [&](Stop) { handle.get().reset(); });
      });
}

}  // namespace

void bind_catalogs(nb::module_& module) {
  using Stop = const std::stop_token&;
  bind_transactions(module);
  nb::class_<SessionHandle>(module, "Session")
      .def("query", query)
      .def("in_transaction",
           [](const SessionHandle& handle) {
             return call(handle.turn(),
                         [&](Stop) { return handle.get()->session.in_transaction(); });
           })
      .def("take_notices", [](const SessionHandle& handle) {
        return call(handle.turn(), [&](Stop) { return std::exchange(handle.get()->notices, {}); });
      });

  nb::class_<CatalogHandle>(module, "Catalog")
      .def_static("load",
                  [](const std::string& name, const Properties& conf) {
                    return CatalogHandle(call_or_leave([=] { return Catalog::load(name, conf); }));
                  })
      .def_static("resolve",
                  [](std::string_view name, const Properties& conf) {
                    return to_python(Catalog::resolve(name, conf));
                  })
      .def("create_namespace", on_catalog(&Catalog::create_namespace))
      .def("has_namespace", on_catalog(&Catalog::has_namespace))
      .def("namespace_properties", on_catalog(&Catalog::namespace_properties))
      .def("update_namespace", on_catalog(&Catalog::update_namespace))
      .def("list_namespaces", on_catalog(&Catalog::list_namespaces))
      .def("drop_namespace", on_catalog(&Catalog::drop_namespace))
      .def("has_table", on_catalog(&Catalog::has_table))
      .def("load_table", on_catalog(&Catalog::load_table))
      .def("list_tables", on_catalog(&Catalog::list_tables))
      .def("register_table", on_catalog(&Catalog::register_table))
      .def("rename_table", on_catalog(&Catalog::rename_table))
      .def("drop_table", on_catalog(&Catalog::drop_table))
      .def("purge_table", on_catalog(&Catalog::purge_table))
      .def("list_views", on_catalog(&Catalog::list_views))
      .def("create_table",
           [](const CatalogHandle& handle, std::string_view name, const Schema& schema,
              nb::handle given) {
             return on_catalog(&Catalog::create_table)(handle, name, schema,
                                                       from_python<TableOptions>(given));
           })
      .def("begin",
           [](const CatalogHandle& handle) {
             return TransactionHandle(call({}, [&](Stop) { return handle.get().begin(); }),
                                      new_turn());
           })
      .def("session",
           [](const CatalogHandle& handle) {
             const auto start = [&](Stop) { return std::make_shared<NotingSession>(handle.get()); };
             return SessionHandle(call({}, start), new_turn());
           })
      .def("migrate",
           [](const CatalogHandle& handle, std::string_view name, nb::handle given) {
             const auto source = from_python<HiveFolder>(given);
             const auto options = from_python<MigrationOptions>(given);
             return to_python(call({}, [&](Stop stop) {
               return migrate(handle.get(), source, name, with_stop(options, stop));
             }));
           })
      .def("run_task", [](const CatalogHandle& handle, const nb::bytes& bytes) {
        const Task task{text_of(bytes)};
        return to_python(call({}, [&](Stop stop) { return run_task(handle.get(), task, stop); }));
      });
}

}  // namespace serac::python
