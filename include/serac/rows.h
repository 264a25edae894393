#pragma once

#include <memory>

/// Declared by the Arrow C stream interface, in arrow/c/abi.h or nanoarrow.
struct ArrowArray;
struct ArrowArrayStream;
struct ArrowSchema;

namespace serac {

/// Owns a stream of Arrow record batches, and releases it when destroyed. Arrow's
/// ImportRecordBatchReader(rows.get()) takes a stream out, and ExportRecordBatchReader(reader,
/// rows.get()) puts one in.
class Rows {
 public:
  /// Holds no stream yet.
  Rows();

  ArrowArrayStream* get() const { return stream_.get(); }

  /// The stream's own two calls, but they throw a serac::Error. The caller releases `out`. next()
  /// returns false at the end.
  void schema(ArrowSchema& out) const;
  bool next(ArrowArray& out) const;

 private:
  struct Release {
    void operator()(ArrowArrayStream* stream) const;
  };
  std::unique_ptr<ArrowArrayStream, Release> stream_;
};

}  // namespace serac
