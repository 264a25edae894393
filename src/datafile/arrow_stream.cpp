#include "datafile/arrow_stream.h"

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>

#include <array>
#include <cerrno>
#include <string>
#include <utility>

#include "base/error.h"
#include "datafile/arrow_status.h"

namespace serac {
namespace {

using Source = std::move_only_function<std::shared_ptr<arrow::RecordBatch>()>;

class FunctionReader final : public arrow::RecordBatchReader {
 public:
  FunctionReader(std::shared_ptr<arrow::Schema> schema, Source next)
      : schema_(std::move(schema)), next_(std::move(next)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  /// A failure is repeated, so that a caller who reads on never takes part for the whole.
  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    batch->reset();
    try {
      if (next_) *batch = next_();
    } catch (const Error& error) {
      status_ = to_status(error);
    } catch (const std::exception& error) {
      status_ = to_status(Error(ErrorKind::Io, error.what()));
    }
    if (!*batch) next_ = nullptr;
    return status_;
  }

 private:
  std::shared_ptr<arrow::Schema> schema_;
  Source next_;
  arrow::Status status_;
};

/// A C stream reports an errno, and every other kind or code is Io. That includes a Conflict, which
/// a statement that reads the stream would take for its own.
constexpr std::array<std::pair<ErrorKind, int>, 6> kStreamCodes{{
    {ErrorKind::Invalid, EINVAL},
    {ErrorKind::NotFound, ENOENT},
    {ErrorKind::Corrupt, EBADMSG},
    {ErrorKind::Unsupported, ENOSYS},
    {ErrorKind::Cancelled, ECANCELED},
    {ErrorKind::NoKey, EACCES},
}};

int stream_code_of(ErrorKind of_error) {
  for (const auto& [kind, code] : kStreamCodes) {
    if (kind == of_error) return code;
  }
  return EIO;
}

void check_stream(ArrowArrayStream* stream, int result) {
  if (result == 0) return;
  const char* const given = stream->get_last_error(stream);
  const std::string message =
      given != nullptr ? given : std::format("the stream of rows failed with the code {}", result);
  for (const auto& [kind, code] : kStreamCodes) {
    if (code == result) throw Error(kind, message);
  }
  throw Error(ErrorKind::Io, message);
}

ArrowArrayStream* live_stream(const Rows& rows) {
  if (rows.get() == nullptr || rows.get()->release == nullptr) {
    fail(ErrorKind::Invalid, "these Rows hold no stream");
  }
  return rows.get();
}

/// What lies behind a C stream. Arrow's own export would blur an error's kind and reword it.
struct ExportedReader {
  std::shared_ptr<arrow::RecordBatchReader> reader;
  std::string last_error;

  static ExportedReader& of(ArrowArrayStream* stream) {
    return *static_cast<ExportedReader*>(stream->private_data);
  }

  int code_of(const auto& step) {
    try {
      step();
      return 0;
    } catch (const Error& error) {
      last_error = error.what();
      return stream_code_of(error.kind());
    } catch (const std::exception& error) {
      last_error = error.what();
      return EIO;
    }
  }

  static int get_schema(ArrowArrayStream* stream, ArrowSchema* out) {
    ExportedReader& self = of(stream);
    return self.code_of([&] { check(arrow::ExportSchema(*self.reader->schema(), out)); });
  }

  static int get_next(ArrowArrayStream* stream, ArrowArray* out) {
    ExportedReader& self = of(stream);
    *out = {};
    return self.code_of([&] {
      if (const auto batch = next_batch(*self.reader)) check(arrow::ExportRecordBatch(*batch, out));
    });
  }

  static const char* get_last_error(ArrowArrayStream* stream) {
    const std::string& message = of(stream).last_error;
    return message.empty() ? nullptr : message.c_str();
  }

  static void release(ArrowArrayStream* stream) {
    delete &of(stream);
    stream->release = nullptr;
  }
};

}  // namespace

Rows::Rows() : stream_(new ArrowArrayStream{}) {}

void Rows::schema(ArrowSchema& out) const {
  ArrowArrayStream* stream = live_stream(*this);
  check_stream(stream, stream->get_schema(stream, &out));
}

bool Rows::next(ArrowArray& out) const {
  ArrowArrayStream* stream = live_stream(*this);
  check_stream(stream, stream->get_next(stream, &out));
  return out.release != nullptr;
}

void Rows::Release::operator()(ArrowArrayStream* stream) const {
  if (stream->release != nullptr) stream->release(stream);
  delete stream;
}

std::shared_ptr<arrow::RecordBatchReader> make_batch_reader(std::shared_ptr<arrow::Schema> schema,
                                                            Source next) {
  return std::make_shared<FunctionReader>(std::move(schema), std::move(next));
}

std::shared_ptr<arrow::RecordBatch> next_batch(arrow::RecordBatchReader& reader) {
  return unwrap(reader.Next());
}

Rows export_rows(std::shared_ptr<arrow::RecordBatchReader> reader) {
  Rows rows;
  *rows.get() = {.get_schema = ExportedReader::get_schema,
                 .get_next = ExportedReader::get_next,
                 .get_last_error = ExportedReader::get_last_error,
                 .release = ExportedReader::release,
                 .private_data = new ExportedReader{.reader = std::move(reader)}};
  return rows;
}

std::shared_ptr<arrow::RecordBatchReader> import_rows(Rows rows) {
  ArrowSchema exported{};
  rows.schema(exported);
  const auto schema = unwrap(arrow::ImportSchema(&exported));
  return make_batch_reader(schema, [rows = std::move(rows), schema] {
    ArrowArray array{};
    return rows.next(array) ? unwrap(arrow::ImportRecordBatch(&array, schema)) : nullptr;
  });
}

}  // namespace serac
