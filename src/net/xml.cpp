#include "net/xml.h"

#include <expat.h>

#include <algorithm>
#include <climits>
#include <format>
#include <memory>

namespace serac::net {
namespace {

constexpr size_t kMaxXmlDepth = 32;

struct XmlTree {
  XML_Parser parser;
  /// From a holder for the root down to the element that is being read.
  std::vector<Xml> open = std::vector<Xml>(1);

  static void start(void* context, const char* name, const char** /*attributes*/) {
    auto& tree = *static_cast<XmlTree*>(context);
    tree.open.push_back({name});
    if (tree.open.size() > kMaxXmlDepth) XML_StopParser(tree.parser, XML_FALSE);
  }

  static void end(void* context, const char* /*name*/) {
    auto& open = static_cast<XmlTree*>(context)->open;
    open[open.size() - 2].children.push_back(std::move(open.back()));
    open.pop_back();
  }

  static void text(void* context, const char* data, int size) {
    static_cast<XmlTree*>(context)->open.back().text.append(data, size);
  }

  static void refuse_doctype(void* context, const char* /*name*/, const char* /*system_id*/,
                             const char* /*public_id*/, int /*has_subset*/) {
    XML_StopParser(static_cast<XmlTree*>(context)->parser, XML_FALSE);
  }
};

}  // namespace

const Xml& Xml::operator[](std::string_view child) const {
  static const Xml missing{};
  const auto found = std::ranges::find(children, child, &Xml::name);
  return found == children.end() ? missing : *found;
}

std::optional<Xml> parse_xml(std::string_view text) {
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
      XML_ParserCreate(nullptr), XML_ParserFree);
  XmlTree tree{parser.get()};
  XML_SetUserData(parser.get(), &tree);
  XML_SetElementHandler(parser.get(), XmlTree::start, XmlTree::end);
  XML_SetCharacterDataHandler(parser.get(), XmlTree::text);
  XML_SetStartDoctypeDeclHandler(parser.get(), XmlTree::refuse_doctype);
  // S3 keeps a slow reply alive with spaces, even before the declaration.
  text.remove_prefix(std::min(text.find('<'), text.size()));
  if (text.size() > INT_MAX ||
      XML_Parse(parser.get(), text.data(), static_cast<int>(text.size()), 1) != XML_STATUS_OK) {
    return std::nullopt;
  }
  return std::move(tree.open[0].children.at(0));
}

std::string xml_escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("<>&\"'\r\n\t").contains(c)) {
      escaped += std::format("&#{};", int{c});
    } else {
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace serac::net
