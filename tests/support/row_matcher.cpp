#include "support/row_matcher.h"

#include <algorithm>
#include <format>
#include <iterator>

#include "support/seeded.h"

namespace serac::test {
namespace {

std::string lines_only_in(const std::vector<RowText>& rows, const std::vector<RowText>& others,
                          std::string_view label) {
  std::vector<RowText> only;
  std::ranges::set_difference(rows, others, std::back_inserter(only));
  std::string lines;
  for (const RowText& row : only) {
    lines += std::format("\n  {}: {}", label, row.text);
    if (row.id) lines += std::format(" with _row_id {}", *row.id);
  }
  return lines;
}

}  // namespace

void check_same_rows(std::vector<RowText> expected, std::vector<RowText> found,
                     const std::string& where) {
  std::ranges::sort(expected);
  std::ranges::sort(found);
  if (expected == found) return;
  throw Violation("wrong rows in " + where + lines_only_in(expected, found, "missing") +
                  lines_only_in(found, expected, "unexpected"));
}

void RowMatcher::match(std::vector<RowText>& expected, const std::vector<RowText>& found,
                       const std::string& where) {
  std::set<int64_t> ids;
  for (const RowText& row : found) {
    if (!row.id || !ids.insert(*row.id).second) {
      throw Violation(std::format("{} in {} has no _row_id of its own", row.text, where));
    }
    if (!used_.insert(*row.id).second) continue;
    const auto fresh = std::ranges::find(expected, RowText{row.text});
    if (fresh != expected.end()) fresh->id = row.id;
  }
  check_same_rows(expected, found, where);
}

}  // namespace serac::test
