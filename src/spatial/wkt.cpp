#include "spatial/wkt.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/text.h"
#include "serac/error.h"
#include "spatial/wkb.h"

namespace serac {
namespace {

/// In the order of ShapeKind.
constexpr auto kShapeNames =
    std::to_array<std::string_view>({"POINT", "LINESTRING", "POLYGON", "MULTIPOINT",
                                     "MULTILINESTRING", "MULTIPOLYGON", "GEOMETRYCOLLECTION"});

class WktWriter final : public ShapeVisitor {
 public:
  void open(ShapeType type, uint32_t parts) override {
    separate();
    if (open_.empty() || open_.back().kind == ShapeKind::Collection) {
      text += kShapeNames[std::to_underlying(type.kind) - 1];
      text += type.has_z && type.has_m ? " ZM " : type.has_z ? " Z " : type.has_m ? " M " : " ";
    }
    if (type.kind > ShapeKind::LineString) text += parts > 0 ? "(" : "EMPTY";
    open_.push_back({type.kind, parts > 0});
  }

  void visit(const VertexRun& run) override {
    separate();
    const auto is_absent = [](double coordinate) { return std::isnan(coordinate); };
    if (run.size == 0 ||
        (run.type.kind == ShapeKind::Point && std::ranges::all_of(run[0], is_absent))) {
      text += "EMPTY";
      return;
    }
    const size_t dimensions = run.type.dimensions();
    for (size_t index = 0; index < run.size * dimensions; ++index) {
      text += index == 0 ? "(" : index % dimensions == 0 ? ", " : " ";
      std::format_to(std::back_inserter(text), "{}", run.coordinate(index));
    }
    text += ')';
  }

  void close() override {
    if (open_.back().has_parts) text += ')';
    open_.pop_back();
  }

  std::string text;

 private:
  struct Open {
    ShapeKind kind;
    bool has_parts;
  };

  void separate() {
    if (text.ends_with(')') || text.ends_with("EMPTY")) text += ", ";
  }

  std::vector<Open> open_;
};

/// Its functions return false at text that is not WKT.
class WktParser {
 public:
  explicit WktParser(std::string_view text) : rest_(text) {}

  std::optional<std::string> parse() {
    if (!parse_named(nullptr, 1) || !peek().empty()) return std::nullopt;
    return std::move(wkb_);
  }

 private:
  /// A bracket, a comma, a word or a number. Empty at the end.
  std::string_view peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.substr(0, std::max<size_t>(rest_.find_first_of(" \t\r\n(),"), 1));
  }

  bool accept(std::string_view token) {
    if (!equals_ignoring_case(peek(), token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  bool parse_named(const ShapeType* parent, int depth) {
    const auto* name = std::ranges::find_if(kShapeNames, [&](auto known) { return accept(known); });
    if (name == kShapeNames.end()) return false;
    ShapeType type{static_cast<ShapeKind>(name - kShapeNames.begin() + 1)};
    const bool has_both = accept("ZM");
    type.has_z = has_both || accept("Z");
    type.has_m = has_both || (!type.has_z && accept("M"));
    if (parent != nullptr && type.dimensions() == 2)
      type = {type.kind, parent->has_z, parent->has_m};
    if (parent != nullptr && *parent != ShapeType{parent->kind, type.has_z, type.has_m})
      return false;
    return parse_body(type, depth);
  }

  bool parse_vertex(ShapeType type) {
    for (int dimension = 0; dimension < type.dimensions(); ++dimension) {
      const std::optional<double> coordinate = parse_double(peek());
      if (!coordinate) return false;
      rest_.remove_prefix(peek().size());
      append_little_endian(wkb_, *coordinate);
    }
    return true;
  }

  template <typename ParseItem>
  bool parse_list(const ParseItem& parse_item) {
    const size_t count_at = wkb_.size();
    uint32_t count = 0;
    append_little_endian(wkb_, count);
    if (accept("EMPTY")) return true;
    if (!accept("(")) return false;
    do {
      if (!parse_item()) return false;
      ++count;
    } while (accept(","));
    std::memcpy(&wkb_[count_at], &count, sizeof count);
    return accept(")");
  }

  bool parse_point(ShapeType type, bool may_be_bare) {
    if (accept("(")) return parse_vertex(type) && accept(")");
    if (!accept("EMPTY")) return may_be_bare && parse_vertex(type);
    for (int dimension = 0; dimension < type.dimensions(); ++dimension) {
      append_little_endian(wkb_, std::numeric_limits<double>::quiet_NaN());
    }
    return true;
  }

  bool parse_body(ShapeType type, int depth, bool is_member = false) {
    if (depth > kMaxShapeDepth) return false;
    wkb_ += type.header();
    const auto parse_run = [&] { return parse_list([&] { return parse_vertex(type); }); };
    switch (type.kind) {
      case ShapeKind::Point: return parse_point(type, is_member);
      case ShapeKind::LineString: return parse_run();
      case ShapeKind::Polygon: return parse_list(parse_run);
      case ShapeKind::Collection: return parse_list([&] { return parse_named(&type, depth + 1); });
      default: {
        const auto kind = static_cast<ShapeKind>(std::to_underlying(type.kind) - 3);
        return parse_list(
            [&] { return parse_body({kind, type.has_z, type.has_m}, depth + 1, true); });
      }
    }
  }

  std::string_view rest_;
  std::string wkb_;
};

}  // namespace

std::string to_wkt(std::string_view wkb) {
  WktWriter writer;
  walk_wkb(wkb, writer);
  return std::move(writer.text);
}

std::optional<std::string> parse_shape(std::string_view text) {
  if (!text.starts_with('0')) return WktParser(text).parse();
  try {
    return from_hex(text).transform(to_little_endian_wkb);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace serac
