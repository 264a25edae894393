#include "datafile/arrow_status.h"

namespace serac {
namespace {

class KindDetail final : public arrow::StatusDetail {
 public:
  explicit KindDetail(ErrorKind of_error) : kind(of_error) {}

  const char* type_id() const override { return "serac::ErrorKind"; }
  std::string ToString() const override { return "from Serac"; }

  ErrorKind kind;
};

}  // namespace

arrow::Status to_status(const Error& error) {
  const auto code = error.kind() == ErrorKind::Invalid     ? arrow::StatusCode::Invalid
                    : error.kind() == ErrorKind::Cancelled ? arrow::StatusCode::Cancelled
                                                           : arrow::StatusCode::IOError;
  return {code, error.what(), std::make_shared<KindDetail>(error.kind())};
}

void throw_status(const arrow::Status& status) {
  if (const auto* detail = dynamic_cast<const KindDetail*>(status.detail().get())) {
    throw Error(detail->kind, status.message());
  }
  switch (status.code()) {
    case arrow::StatusCode::IOError:
    case arrow::StatusCode::OutOfMemory: throw Error(ErrorKind::Io, status.message());
    case arrow::StatusCode::Cancelled: throw Error(ErrorKind::Cancelled, status.message());
    case arrow::StatusCode::NotImplemented: throw Error(ErrorKind::Unsupported, status.message());
    default: throw Error(ErrorKind::Invalid, status.message());
  }
}

}  // namespace serac
