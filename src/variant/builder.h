#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "variant/view.h"

namespace serac {

/// Encodes one variant after another. Values that are the same, in kinds too, get the same bytes,
/// in whatever order their members come. After a failure it must be cleared.
class VariantBuilder {
 public:
  /// `bytes` are as VariantView::bytes() gives them. Not for a decimal.
  void add(VariantKind kind, std::string_view bytes = {});
  /// The kind must hold the value.
  void add_integer(VariantKind kind, int64_t value);
  void add_decimal(VariantKind kind, Int128 unscaled, int scale);
  void add_double(double value);
  void add_copy(const VariantView& value);

  /// Starts an object or an array, which holds what is added until close().
  void open(VariantKind kind);
  void close();
  /// Comes before each member of an object.
  void name_next(std::string_view name);

  /// After one whole value. The result is valid until the next call. Throws ErrorKind::Invalid for
  /// a name that an object has twice, or beyond a limit.
  EncodedVariant finish();
  void clear();

 private:
  /// Its items follow it.
  struct Node {
    VariantKind kind = VariantKind::Null;
    /// Of a member: its place in `names_`.
    uint32_t name = 0;
    /// The node after its last item.
    uint32_t end = 0;
    /// Of a primitive: where it starts in `primitives_`.
    uint32_t start = 0;
    /// The rest is of the encoded value, and known for a nested one only once it is measured.
    uint64_t bytes = 0;
    uint32_t items = 0;
    uint8_t id_width = 0;
    uint8_t offset_width = 0;
  };
  struct Name {
    size_t start = 0;
    size_t size = 0;
    uint32_t id = 0;
  };

  Node& add_node(VariantKind kind);
  std::string_view text_of(const Name& name) const;
  void write_metadata();
  void measure(uint32_t index);
  void write_value(uint32_t index);

  std::vector<Node> nodes_;
  std::vector<uint32_t> open_;
  std::string primitives_;
  std::vector<Name> names_;
  std::string name_text_;
  /// Room for sorting.
  std::vector<uint32_t> order_;
  std::string metadata_;
  std::string value_;
};

}  // namespace serac
