#include "datafile/parquet_read/file_schema.h"

#include <string>

#include "base/error.h"

namespace serac::parquet_read {
namespace {

/// Keeps levels within a byte.
constexpr int kMaxGroupDepth = 250;

enum class Repetition : uint8_t { Required, Optional, Repeated };

struct Element {
  StoredField field;
  Repetition repetition = Repetition::Required;
  bool has_type = false;
  int32_t children = 0;
};

void apply_converted_type(int32_t converted, StoredField& field) {
  field.is_text = converted == 0 || converted == 4 || converted == 19;
  field.is_unsigned = converted >= 11 && converted <= 14;
  switch (converted) {
    case 1:
    case 2: field.logical = Logical::Map; break;
    case 3: field.logical = Logical::List; break;
    case 5: field.logical = Logical::Decimal; break;
    case 6: field.logical = Logical::Date; break;
    case 7:
    case 8:
    case 9:
    case 10:
      field.logical = converted <= 8 ? Logical::Time : Logical::Timestamp;
      field.ticks_per_second = converted % 2 == 1 ? 1'000 : 1'000'000;
      break;
    case 13:
    case 14: field.logical = Logical::Unsigned; break;
    case 15: field.bits = 8; break;
    case 16: field.bits = 16; break;
    case 21: field.logical = Logical::Other; break;
    default: break;
  }
}

void read_logical_type(ThriftReader& in, StoredField& field) {
  in.fields([&](int member) {
    switch (member) {
      case 1:
      case 4:
      case 12: field.is_text = true; break;
      case 2: field.logical = Logical::Map; break;
      case 3: field.logical = Logical::List; break;
      case 5:
        field.logical = Logical::Decimal;
        in.fields([&](int id) {
          if (id == 1) field.scale = in.int32();
          if (id == 2) field.precision = in.int32();
        });
        break;
      case 6: field.logical = Logical::Date; break;
      case 7:
      case 8:
        field.logical = member == 7 ? Logical::Time : Logical::Timestamp;
        in.fields([&](int id) {
          if (id == 1) field.is_utc = in.boolean();
          if (id != 2) return;
          const int unit = in.member();
          field.ticks_per_second = unit == 1 ? 1'000 : unit == 2 ? 1'000'000 : 1'000'000'000;
          if (unit < 1 || unit > 3) field.logical = Logical::Other;
        });
        if (field.ticks_per_second == 0) corrupt("a time column has no unit");
        break;
      case 10: {
        // Narrower unsigned integers are the same as signed ones.
        in.fields([&](int id) {
          if (id == 1) field.bits = static_cast<uint8_t>(in.integer());
          if (id == 2) field.is_unsigned = !in.boolean();
        });
        if (field.is_unsigned && field.bits >= 32) field.logical = Logical::Unsigned;
        break;
      }
      case 11: field.logical = Logical::Null; break;
      case 14: field.is_uuid = true; break;
      case 15: field.logical = Logical::Other; break;
      case 16: field.logical = Logical::Variant; break;
      case 17:
      case 18:
        field.spatial = member == 17 ? TypeId::Geometry : TypeId::Geography;
        in.fields([&](int id) {
          if (id == 1) field.crs = in.binary();
          if (id == 2) field.edges = in.int32();
        });
        break;
      default: field.is_unheard_of = member > 18;
    }
  });
}

template <typename Enum>
Enum read_enum(ThriftReader& in, Enum last) {
  const int64_t value = in.integer();
  if (value < 0 || value > std::to_underlying(last)) corrupt("the schema is malformed");
  return static_cast<Enum>(value);
}

Element read_element(ThriftReader& in) {
  Element element;
  StoredField& field = element.field;
  in.fields([&](int id) {
    switch (id) {
      case 1:
        field.physical = read_enum(in, Physical::Fixed);
        element.has_type = true;
        break;
      case 2: field.length = in.int32(); break;
      case 3: element.repetition = read_enum(in, Repetition::Repeated); break;
      case 4: field.name = in.binary(); break;
      case 5: element.children = in.int32(); break;
      case 6: apply_converted_type(in.int32(), field); break;
      case 7: field.scale = in.int32(); break;
      case 8: field.precision = in.int32(); break;
      case 9:
        if (const int32_t field_id = in.int32(); field_id >= 0) field.id = field_id;
        break;
      case 10: read_logical_type(in, field); break;
      default: break;
    }
  });
  if (element.has_type && field.physical == Physical::Fixed && field.length <= 0) {
    corrupt("a fixed column has no length");
  }
  return element;
}

/// Turns the elements, which come parents first, into a tree.
class TreeBuilder {
 public:
  explicit TreeBuilder(std::vector<Element> elements) : elements_(std::move(elements)) {}

  FileSchema build() {
    schema_.root.kind = StoredField::Kind::Struct;
    add_children(schema_.root, take().children, 0);
    if (next_ != elements_.size()) corrupt("the schema is malformed");
    return std::move(schema_);
  }

 private:
  const Element& peek() const {
    if (next_ == elements_.size()) corrupt("the schema is malformed");
    return elements_[next_];
  }

  const Element& take() {
    const Element& element = peek();
    ++next_;
    return element;
  }

  void add_children(StoredField& parent, int32_t count, int depth) {
    for (int32_t i = 0; i < count; ++i) {
      StoredField child = next_field(parent, depth + 1);
      if (child.id) schema_.has_ids = true;
      if (child.repetition > parent.repetition) child = list_around(std::move(child), parent);
      parent.children.push_back(std::move(child));
    }
  }

  /// A repeated field outside any list is a required list of required elements.
  static StoredField list_around(StoredField element, const StoredField& parent) {
    StoredField list{.kind = StoredField::Kind::List,
                     .name = element.name,
                     .id = element.id,
                     .repetition = parent.repetition,
                     .slot_level = parent.slot_level,
                     .definition = parent.definition};
    list.children.push_back(std::move(element));
    return list;
  }

  StoredField next_field(const StoredField& parent, int depth) {
    if (depth > kMaxGroupDepth) {
      fail(ErrorKind::Unsupported, "its schema nests more than {} deep", kMaxGroupDepth);
    }
    const Element& element = take();
    StoredField field = element.field;
    const bool is_repeated = element.repetition == Repetition::Repeated;
    field.definition = parent.definition + (element.repetition == Repetition::Required ? 0 : 1);
    field.repetition = parent.repetition + (is_repeated ? 1 : 0);
    field.slot_level = is_repeated ? field.definition : parent.slot_level;
    if (element.has_type && element.children == 0) {
      field.column = schema_.columns++;
      return field;
    }
    field.kind = StoredField::Kind::Struct;
    const bool wraps_repeated = element.children == 1 && peek().repetition == Repetition::Repeated;
    if (wraps_repeated && (field.logical == Logical::List || field.logical == Logical::Map)) {
      unwrap_collection(field, next_field(field, depth + 1));
    } else {
      add_children(field, element.children, depth);
    }
    return field;
  }

  static void unwrap_collection(StoredField& field, StoredField repeated) {
    const bool is_struct = repeated.kind == StoredField::Kind::Struct;
    if (field.logical == Logical::Map && is_struct && repeated.children.size() == 2) {
      field.kind = StoredField::Kind::Map;
      field.children = std::move(repeated.children);
      return;
    }
    field.kind = StoredField::Kind::List;
    // In the two-level layouts of old writers, the repeated field is itself the element.
    if (is_struct && repeated.children.size() == 1 && repeated.name != "array" &&
        repeated.name != std::string(field.name) + "_tuple") {
      field.children = std::move(repeated.children);
    } else {
      field.children.push_back(std::move(repeated));
    }
  }

  std::vector<Element> elements_;
  size_t next_ = 0;
  FileSchema schema_;
};

}  // namespace

FileSchema read_file_schema(ThriftReader& in) {
  std::vector<Element> elements;
  in.items([&] { elements.push_back(read_element(in)); });
  return TreeBuilder(std::move(elements)).build();
}

}  // namespace serac::parquet_read
