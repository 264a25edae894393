#pragma once

#include "avro/decoder.h"
#include "avro/encoder.h"
#include "spec/partitioning.h"

namespace serac {

/// Reads partitions of the given type from the record that some writer chose for them.
class PartitionDecoder {
 public:
  /// `record` must outlive this.
  PartitionDecoder(const avro::Node& record, const PartitionSpec& spec, const Type& type);

  void read(avro::Decoder& in, Partition& partition) const;

 private:
  struct Step {
    const avro::Node* node;
    /// The field's place in the spec, or -1 to skip it.
    int position;
    Type type;
  };
  std::vector<Step> steps_;
  size_t size_;
};

/// In the schema that to_avro_schema() gives `type`.
void write_partition(avro::Encoder& out, const Type& type, const Partition& partition);

}  // namespace serac
