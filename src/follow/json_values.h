#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "serac/schema.h"

namespace serac::following {

/// Writes the values of one array as JSON that `serac load` reads back exactly. Thread-safe.
class JsonValues {
 public:
  /// The array has the type that to_arrow() gives. `type` must outlive this.
  JsonValues(const Type& type, std::shared_ptr<arrow::Array> array);

  void append(int64_t row, std::string& out) const;

 private:
  void append_struct(int64_t row, std::string& out) const;
  void append_items(int64_t row, std::string& out) const;
  void append_as_name(int64_t row, std::string& out) const;

  const Type* type_;
  std::shared_ptr<arrow::Array> array_;
  std::vector<JsonValues> children_;
  /// Of a struct's fields, each with its quotes and colon.
  std::vector<std::string> names_;
};

}  // namespace serac::following
