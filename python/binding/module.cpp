#include "streams.h"
#include "tables.h"
#include "values.h"

namespace serac::python {
namespace {

const char* exception_name(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::Invalid: return "InvalidError";
    case ErrorKind::NotFound: return "NotFoundError";
    case ErrorKind::AlreadyExists: return "AlreadyExistsError";
    case ErrorKind::Conflict: return "ConflictError";
    case ErrorKind::CommitUnknown: return "CommitUnknownError";
    case ErrorKind::Corrupt: return "CorruptError";
    case ErrorKind::Unsupported: return "UnsupportedError";
    case ErrorKind::Io: return "StorageError";
    case ErrorKind::NoKey: return "NoKeyError";
    case ErrorKind::Cancelled: break;
  }
  return "SeracError";
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    // A message may quote damaged bytes.
    const std::string_view text = error.what();
    const nb::object message =
        nb::steal(PyUnicode_DecodeUTF8(error.what(), std::ssize(text), "replace"));
    const nb::object type =
        nb::module_::import_("serac._errors").attr(exception_name(error.kind()));
    PyErr_SetObject(type.ptr(), message.ptr());
  }
}

}  // namespace
}  // namespace serac::python

NB_MODULE(_native, module) {
  using namespace serac::python;
  // Objects that a program holds to its end are no leaks.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = serac::version();
  module.attr("default_task_bytes") = serac::kDefaultTaskBytes;
  bind_streams(module);
  auto table = bind_tables(module);
  bind_maintenance(table);
  bind_catalogs(module);
}
