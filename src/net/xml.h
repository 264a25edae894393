#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace serac::net {

/// An element, without its attributes.
struct Xml {
  std::string name;
  std::string text{};
  std::vector<Xml> children{};

  /// The first child of that name, or else an empty element.
  const Xml& operator[](std::string_view child) const;
};

/// Nothing if it is malformed, has a document type, or is nested more than 32 deep.
std::optional<Xml> parse_xml(std::string_view text);
std::string xml_escape(std::string_view text);

}  // namespace serac::net
