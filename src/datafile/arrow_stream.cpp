#include "datafile/arrow_stream.h"

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>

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

}  // namespace

Rows::Rows() : stream_(new ArrowArrayStream{}) {}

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
  check(arrow::ExportRecordBatchReader(std::move(reader), rows.get()));
  return rows;
}

std::shared_ptr<arrow::RecordBatchReader> import_rows(Rows rows) {
  if (rows.get() == nullptr || rows.get()->release == nullptr) {
    fail(ErrorKind::Invalid, "these Rows hold no stream");
  }
  return unwrap(arrow::ImportRecordBatchReader(rows.get()));
}

}  // namespace serac
