#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace serac::test {

/// A row's values as text, and its _row_id.
struct RowText {
  std::string text;
  std::optional<int64_t> id{};

  auto operator<=>(const RowText&) const = default;
};

/// Throws a Violation that lists the differences, unless both have the same rows in some order.
void check_same_rows(std::vector<RowText> expected, std::vector<RowText> found,
                     const std::string& where);

/// Follows the row ids of one table through its snapshots, oldest first.
class RowMatcher {
 public:
  /// As check_same_rows(), for a snapshot of format version 3. An expected row without an id must
  /// have one that no row has had before, and is given that.
  void match(std::vector<RowText>& expected, const std::vector<RowText>& found,
             const std::string& where);

 private:
  std::set<int64_t> used_;
};

}  // namespace serac::test
