#include "streams.h"

#include <arrow/c/abi.h>

#include <cerrno>
#include <optional>

#include "values.h"

namespace serac::python {
namespace {

constexpr const char* kStreamCapsule = "arrow_array_stream";
constexpr const char* kSchemaCapsule = "arrow_schema";

/// A capsule that owns a struct of Arrow's, which `fill` fills.
template <typename Struct>
nb::capsule make_capsule(const char* name, const auto& fill) {
  auto* held = new Struct{};
  nb::capsule capsule(held, name, [](void* pointer) noexcept {
    const std::unique_ptr<Struct> owned(static_cast<Struct*>(pointer));
    if (owned->release != nullptr) owned->release(owned.get());
  });
  fill(*held);
  return capsule;
}

template <typename Struct>
Struct take_from_capsule(const nb::object& capsule, const char* name) {
  auto* held = static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (held == nullptr) throw nb::python_error();
  if (held->release == nullptr) throw Error(ErrorKind::Invalid, "these rows were read already");
  return std::exchange(*held, {});
}

}  // namespace

Rows take_rows(nb::handle source) {
  Rows rows;
  *rows.get() =
      take_from_capsule<ArrowArrayStream>(source.attr("__arrow_c_stream__")(), kStreamCapsule);
  return rows;
}

struct Stream::State {
  std::shared_ptr<void> owner;
  std::stop_source stop;
  Rows rows;
  bool has_reader = false;
  std::optional<Error> failure;

  auto pass_on(const std::stop_token& interrupt) {
    return std::stop_callback(interrupt, [this] { stop.request_stop(); });
  }
};

struct Stream::Export {
  Stream stream;
  bool is_reader = false;
  std::string last_error{};

  static Export& of(ArrowArrayStream* stream) {
    return *static_cast<Export*>(stream->private_data);
  }

  int code_of(const auto& step) noexcept {
    try {
      State& state = *stream.state_->get();
      const auto lock = wait_for(stream.state_->turn());
      try {
        step(state);
        return 0;
      } catch (const Error& error) {
        state.failure = error;
        throw;
      }
    } catch (const std::exception& error) {
      last_error = error.what();
      return EIO;
    }
  }

  int read(ArrowArray* out, const std::stop_token& interrupt) {
    return code_of([&](State& state) {
      if (!is_reader && std::exchange(state.has_reader, true)) {
        throw Error(ErrorKind::Invalid, "these rows were read already, and stream only once");
      }
      is_reader = true;
      const auto passing = state.pass_on(interrupt);
      if (state.stop.stop_requested()) throw Error(ErrorKind::Cancelled, "cancelled");
      state.rows.next(*out);
    });
  }

  /// Another thread leaves the GIL alone, since the one that holds it may be waiting for this.
  static int get_next(ArrowArrayStream* stream, ArrowArray* out) {
    if (!is_main_thread()) return of(stream).read(out, {});
    const nb::gil_scoped_acquire acquired;
    const Interrupts interrupts;
    const ReleasedGil released;
    return of(stream).read(out, interrupts.stop());
  }

  static int get_schema(ArrowArrayStream* stream, ArrowSchema* out) {
    return of(stream).code_of([&](State& state) { state.rows.schema(*out); });
  }

  static const char* get_last_error(ArrowArrayStream* stream) {
    return of(stream).last_error.c_str();
  }

  static void release(ArrowArrayStream* stream) {
    delete &of(stream);
    stream->release = nullptr;
  }
};

Stream Stream::open(const Turn& turn, const std::function<Rows(const std::stop_token&)>& open) {
  auto state = std::make_unique<State>();
  call(turn, [&](const std::stop_token& interrupt) {
    const auto passing = state->pass_on(interrupt);
    state->rows = open(state->stop.get_token());
  });
  Stream stream;
  stream.state_ = std::make_shared<Handle<std::unique_ptr<State>>>(
      std::move(state), turn ? turn : std::make_shared<std::recursive_mutex>());
  return stream;
}

void Stream::keep(std::shared_ptr<void> owner) { state_->get()->owner = std::move(owner); }

nb::capsule Stream::export_stream() const {
  return make_capsule<ArrowArrayStream>(kStreamCapsule, [&](ArrowArrayStream& out) {
    out = {Export::get_schema, Export::get_next, Export::get_last_error, Export::release,
           new Export{*this}};
  });
}

nb::capsule Stream::export_schema() const {
  return make_capsule<ArrowSchema>(kSchemaCapsule, [&](ArrowSchema& out) {
    call(state_->turn(), [&](const std::stop_token&) { state_->get()->rows.schema(out); });
  });
}

void Stream::rethrow_failure() const {
  call(state_->turn(), [&](const std::stop_token&) {
    if (const auto& failure = state_->get()->failure) throw Error(*failure);
  });
}

void bind_streams(nb::module_& module) {
  nb::class_<Stream>(module, "Stream")
      .def("export_stream", &Stream::export_stream)
      .def("export_schema", &Stream::export_schema)
      .def("rethrow_failure", &Stream::rethrow_failure);

  nb::class_<Schema>(module, "Schema")
      .def_static("parse", &Schema::parse)
      .def_static("from_arrow",
                  [](const nb::object& capsule, int format_version) {
                    auto given = take_from_capsule<ArrowSchema>(capsule, kSchemaCapsule);
                    return Schema::from_arrow(given, format_version);
                  })
      .def_static("of_rows",
                  [](nb::handle source, int format_version) {
                    ArrowSchema given{};
                    const Rows rows = take_rows(source);
                    call({}, [&](const std::stop_token&) { rows.schema(given); });
                    return Schema::from_arrow(given, format_version);
                  })
      .def("export_schema",
           [](const Schema& schema) {
             return make_capsule<ArrowSchema>(kSchemaCapsule,
                                              [&](ArrowSchema& out) { schema.to_arrow(out); });
           })
      .def("fields", [](const Schema& schema) { return to_python(schema.fields); })
      .def_ro("identifier_field_ids", &Schema::identifier_field_ids)
      .def_ro("id", &Schema::id);
}

}  // namespace serac::python
