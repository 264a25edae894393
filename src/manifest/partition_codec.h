#pragma once

#include "avro/decoder.h"
#include "avro/encoder.h"
#include "spec/partitioning.h"

namespace serac {

/// Java declares a partition of type fixed as Avro's fixed, but writes and expects a length first.
enum class FixedLayout : uint8_t { AsDeclared, AfterLength };

/// Reads partitions of the given type from the record that some writer chose for them.
class PartitionDecoder {
 public:
  /// `record` must outlive this.
  PartitionDecoder(const avro::Node& record, const PartitionSpec& spec, const Type& type,
                   FixedLayout fixed_layout);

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
  FixedLayout fixed_layout_;
};

/// The type to declare in a manifest: binary stands for fixed, since all readers agree on that.
Type declared_partition_type(Type type);
/// In the schema that to_avro_schema() gives declared_partition_type(type).
void write_partition(avro::Encoder& out, const Type& type, const Partition& partition);

}  // namespace serac
