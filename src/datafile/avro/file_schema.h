#pragma once

#include <vector>

#include "avro/schema.h"
#include "datafile/decoded/described_schema.h"

namespace serac {

/// The schema of an Avro data file.
class AvroSchema {
 public:
  explicit AvroSchema(std::string_view json);
  AvroSchema(const AvroSchema&) = delete;

  const DescribedSchema& described() const { return described_; }
  /// As it is written: an optional field's is a union.
  const avro::Node& node_of(const StoredField& field) const { return *nodes_[field.column]; }

 private:
  StoredField describe(const avro::Node& node, int depth);
  StoredField describe_value(const avro::Node& value, size_t column, int depth);

  const avro::Node root_;
  std::vector<const avro::Node*> nodes_;
  DescribedSchema described_;
};

}  // namespace serac
