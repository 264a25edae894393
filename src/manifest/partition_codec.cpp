#include "manifest/partition_codec.h"

#include <algorithm>

#include "base/error.h"
#include "spec/schema.h"
#include "spec/value_text.h"

namespace serac {
namespace {

using avro::Kind;

bool can_hold(Kind kind, TypeId id) {
  const bool is_bytes = kind == Kind::Bytes || kind == Kind::Fixed;
  switch (id) {
    case TypeId::Unknown: return kind <= Kind::Fixed;
    case TypeId::Boolean: return kind == Kind::Boolean;
    case TypeId::Float:
    case TypeId::Double: return kind == Kind::Float || kind == Kind::Double;
    case TypeId::Decimal: return is_bytes;
    case TypeId::String:
    case TypeId::Uuid:
    case TypeId::Fixed:
    case TypeId::Binary: return is_bytes || kind == Kind::String;
    default: return kind == Kind::Int || kind == Kind::Long;
  }
}

Value read_value(avro::Decoder& in, const avro::Node& node, const Type& type) {
  switch (node.kind) {
    case Kind::Boolean: return int64_t{in.read_boolean()};
    case Kind::Float: return double{in.read_float()};
    case Kind::Double: return in.read_double();
    case Kind::Long: return in.read_long();
    case Kind::Int: {
      const int64_t value = in.read_int();
      if (!is_timestamp(type.id)) return value;
      const auto promoted = from_bound(type, to_bound({TypeId::Date}, value));
      if (!promoted) avro::fail_malformed();
      return *promoted;
    }
    default:
      const auto bytes = node.kind == Kind::Fixed ? in.read_fixed(node.size) : in.read_bytes();
      if (type.id == TypeId::Decimal) return decimal_from_bytes(bytes);
      if (type.id == TypeId::Uuid && bytes.size() != 16) return parse_value(type, bytes);
      return std::string(bytes);
  }
}

}  // namespace

PartitionDecoder::PartitionDecoder(const avro::Node& record, const PartitionSpec& spec,
                                   const Type& type, FixedLayout fixed_layout)
    : size_(spec.fields.size()), fixed_layout_(fixed_layout) {
  // Version 1 did not track these ids, so its manifests may number the same fields otherwise.
  const bool by_id = std::ranges::all_of(spec.fields, [&](const PartitionField& field) {
    return field.transform.kind == Transform::Kind::Void ||
           std::ranges::contains(record.children, field.field_id, &avro::Node::field_id);
  });
  if (!by_id && record.children.size() != size_) {
    fail(ErrorKind::Corrupt, "its partitions are not those of partition spec {}", spec.id);
  }
  for (const avro::Node& node : record.children) {
    const auto field =
        by_id ? std::ranges::find(spec.fields, node.field_id, &PartitionField::field_id)
              : spec.fields.begin() + std::ssize(steps_);
    if (field == spec.fields.end() || field->transform.kind == Transform::Kind::Void ||
        node.kind == Kind::Null) {
      steps_.push_back({&node, -1, {}});
      continue;
    }
    const auto position = static_cast<int>(field - spec.fields.begin());
    // An unknown transform's results are kept as they are, since they still tell partitions apart.
    const bool is_known = field->transform.kind != Transform::Kind::Unknown;
    steps_.push_back({&node, position, is_known ? type.fields[position].type : Type{}});
    if (!can_hold(node.without_null().kind, steps_.back().type.id)) {
      fail(ErrorKind::Corrupt, "its partition field '{}' has the wrong type", field->name);
    }
  }
}

void PartitionDecoder::read(avro::Decoder& in, Partition& partition) const {
  partition.resize(size_);
  for (const Step& step : steps_) {
    if (step.position < 0) {
      in.skip(*step.node);
    } else {
      const avro::Node* branch = in.read_branch(*step.node);
      const bool has_length = fixed_layout_ == FixedLayout::AfterLength && branch != nullptr &&
                              branch->kind == Kind::Fixed && step.type.id == TypeId::Fixed;
      if (has_length && in.read_long() != step.type.length) avro::fail_malformed();
      partition[step.position] = branch != nullptr ? read_value(in, *branch, step.type) : Value();
    }
  }
}

Type declared_partition_type(Type type) {
  for (Field& field : type.fields) {
    if (field.type.id == TypeId::Fixed) field.type = {TypeId::Binary};
  }
  return type;
}

void write_partition(avro::Encoder& out, const Type& type, const Partition& partition) {
  for (size_t i = 0; i < type.fields.size(); ++i) {
    const Type& field = type.fields[i].type;
    const Value& value = partition.at(i);
    if (field.id == TypeId::Unknown || !out.write_presence(!is_null(value))) continue;
    switch (field.id) {
      case TypeId::String:
      case TypeId::Fixed:
      case TypeId::Binary: out.write_bytes(std::get<std::string>(value)); break;
      case TypeId::Decimal: {
        const Int128 unscaled = std::get<Int128>(value);
        const std::string bytes = decimal_to_bytes(unscaled, decimal_width(field.precision));
        if (decimal_from_bytes(bytes) != unscaled) {
          fail(ErrorKind::Invalid, "the partition value {} of {} does not fit {}",
               format_value(field, value), type.fields[i].name, field.to_string());
        }
        out.write_fixed(bytes);
        break;
      }
      case TypeId::Boolean:
      case TypeId::Float:
      case TypeId::Double:
      case TypeId::Uuid: out.write_fixed(to_bound(field, value)); break;
      default: out.write_long(std::get<int64_t>(value));
    }
  }
}

}  // namespace serac
