#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/runtime.h"
#include "ingest/format/shape.h"
#include "net/http.h"
#include "serac/ingest.h"

namespace serac::ingestion {

using ShapePtr = std::shared_ptr<const Shape>;

/// Throws ErrorKind::Invalid.
ShapePtr shape_of_avro_schema(std::string_view json);

/// Finds the schemas of Avro messages: in a file, or in a registry with Confluent's API.
/// Thread-safe.
class AvroSchemas {
 public:
  AvroSchemas(const IngestOptions& options, const Runtime& runtime);

  bool is_empty() const { return !given_ && registry_.empty(); }
  bool has_registry() const { return !registry_.empty(); }
  /// Takes a registry's five bytes off the message. Throws ErrorKind::Invalid if the message is at
  /// fault, and ErrorKind::Io if the registry is.
  ShapePtr shape_of(std::string_view& message);

  /// Until then, a schema that was missing or of no use is not asked for again.
  void forget_failures();

 private:
  std::string fetch(int32_t id) const;

  const Runtime& runtime_;
  ShapePtr given_;
  std::string registry_;
  Properties headers_;
  net::HttpClient http_;
  std::mutex mutex_;
  std::map<int32_t, ShapePtr> by_id_;
  std::map<int32_t, std::string> failures_;
};

}  // namespace serac::ingestion
