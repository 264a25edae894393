#include "manifest/schema_check.h"

#include <algorithm>
#include <set>

#include "base/error.h"

namespace serac {
namespace {

using avro::Kind;

bool suits(const avro::Node& written, const Type& type, std::set<int32_t>& seen);

bool fields_suit(const avro::Node& record, const Type& type, std::set<int32_t>& seen) {
  for (const avro::Node& child : record.children) {
    const auto field = std::ranges::find(type.fields, child.field_id, &Field::id);
    if (field == type.fields.end() || child.kind == Kind::Null) continue;
    if (!seen.insert(field->id).second || !suits(child.without_null(), field->type, seen)) {
      fail(ErrorKind::Corrupt, "its field '{}' is repeated or has the wrong type", child.name);
    }
  }
  return true;
}

bool suits(const avro::Node& written, const Type& type, std::set<int32_t>& seen) {
  switch (type.id) {
    case TypeId::Boolean: return written.kind == Kind::Boolean;
    case TypeId::Int:
    case TypeId::Long: return written.kind == Kind::Int || written.kind == Kind::Long;
    case TypeId::Struct: return written.kind == Kind::Record && fields_suit(written, type, seen);
    case TypeId::List:
      return written.kind == Kind::Array &&
             suits(written.children[0].without_null(), type.fields[0].type, seen);
    case TypeId::Map: {
      if (written.kind != Kind::Array) return false;
      const avro::Node& pair = written.children[0];
      return pair.kind == Kind::Record && pair.children.size() == 2 &&
             suits(pair.children[0], type.fields[0].type, seen) &&
             suits(pair.children[1].without_null(), type.fields[1].type, seen);
    }
    default: return written.kind == Kind::Bytes || written.kind == Kind::String;
  }
}

}  // namespace

void check_written_schema(const avro::Node& written, const Type& expected,
                          std::initializer_list<int32_t> required) {
  std::set<int32_t> seen;
  suits(written, expected, seen);
  for (const int32_t id : required) {
    if (!seen.contains(id)) fail(ErrorKind::Corrupt, "it lacks the field with id {}", id);
  }
}

}  // namespace serac
