#include "manifest/path_edits.h"

#include <vector>

#include "avro/container.h"
#include "manifest/manifest_schemas.h"
#include "manifest/partition_codec.h"
#include "serac/error.h"
#include "spec/schema.h"

namespace serac {
namespace {

using namespace field_id;
using avro::Decoder;
using avro::Encoder;
using avro::Node;

/// The bytes that `read` consumes.
std::string_view consumed_by(Decoder& in, const auto& read) {
  Decoder start = in;
  read();
  return start.read_fixed(start.remaining() - in.remaining());
}

void copy_bounds(Decoder& in, const Node& array, const PathEdits& edits, Encoder& out) {
  std::vector<std::pair<int64_t, std::string>> bounds;
  if (array.kind != avro::Kind::Array) avro::fail_malformed();
  const Node& pair = array.children[0];
  if (pair.children.size() != 2 || pair.children[0].kind != avro::Kind::Int) avro::fail_malformed();
  in.read_items([&] {
    const int64_t id = in.read_long();
    const std::string_view bound = in.read_bytes();
    const auto moved = id == kDeleteFilePathId ? edits.move_bound(bound) : std::string(bound);
    if (moved) bounds.emplace_back(id, *moved);
  });
  out.write_items(bounds, [&](const auto& entry) {
    out.write_long(entry.first);
    out.write_bytes(entry.second);
  });
}

void skip_value(Decoder& in, const Node& field, const Node& value, FixedLayout layout) {
  if (field.field_id != kPartition || layout == FixedLayout::AsDeclared) return in.skip(value);
  for (const Node& member : value.children) {
    const Node* branch = in.read_branch(member);
    if (branch == nullptr) continue;
    const bool has_length = branch->kind == avro::Kind::Fixed && branch->logical_type.empty();
    if (has_length && in.read_long() != branch->size) avro::fail_malformed();
    in.skip(*branch);
  }
}

/// A record's location, as its field may come after that of its size.
std::string location_in(Decoder in, const Node& record, FixedLayout layout) {
  for (const Node& field : record.children) {
    const Node* value = in.read_branch(field);
    if (value == nullptr) continue;
    if (field.field_id == kFilePath || field.field_id == kManifestPath) {
      return std::string(in.read_bytes());
    }
    skip_value(in, field, *value, layout);
  }
  return {};
}

void copy_record(Decoder& in, const Node& record, FixedLayout layout, const PathEdits& edits,
                 Encoder& out) {
  const Decoder start = in;
  for (const Node& field : record.children) {
    const Node* value = nullptr;
    out.write_fixed(consumed_by(in, [&] { value = in.read_branch(field); }));
    if (value == nullptr) continue;
    switch (field.field_id) {
      case kDataFile: copy_record(in, *value, layout, edits, out); break;
      case kFilePath:
      case kReferencedDataFile:
      case kManifestPath: out.write_bytes(edits.move(in.read_bytes())); break;
      case kFileSize:
      case kManifestLength: {
        const int64_t size = in.read_long();
        out.write_long(edits.new_size(location_in(start, record, layout)).value_or(size));
        break;
      }
      case kLowerBounds:
      case kUpperBounds: copy_bounds(in, *value, edits, out); break;
      default: out.write_fixed(consumed_by(in, [&] { skip_value(in, field, *value, layout); }));
    }
  }
}

}  // namespace

std::string edit_paths(const Runtime& runtime, std::string_view file, const PathEdits& edits) {
  const avro::ContainerReader reader(file);
  const auto copy = [&](FixedLayout layout) {
    avro::ContainerWriter writer(runtime, reader.metadata().at("avro.schema"), reader.metadata(),
                                 {});
    reader.read_records([&](Decoder& in) {
      Encoder out = writer.add_record();
      copy_record(in, reader.schema(), layout, edits, out);
    });
    return std::move(writer).finish();
  };
  try {
    return copy(FixedLayout::AfterLength);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Corrupt) throw;
    return copy(FixedLayout::AsDeclared);
  }
}

}  // namespace serac
