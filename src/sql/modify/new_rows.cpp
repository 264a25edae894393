#include "sql/modify/new_rows.h"

#include <algorithm>
#include <format>
#include <span>
#include <string>
#include <utility>

#include "base/text.h"
#include "base/wording.h"
#include "modify/filtered_changes.h"
#include "write/table_writer.h"

namespace serac::sql {
namespace {

constexpr size_t kMaxListedPartitions = 10;

std::string replaced(const WriteResult& result) {
  if (result.deleted == 0) return "nothing";
  const std::span<const std::string> all = result.replaced_partitions;
  if (all.empty()) return counted(result.deleted, "row");
  const auto listed = all.first(std::min(all.size(), kMaxListedPartitions));
  const size_t others = all.size() - listed.size();
  return std::format("{} in {}: {}{}", counted(result.deleted, "row"),
                     counted(std::ssize(all), "partition"), join(listed, ", "),
                     others == 0 ? "" : std::format(" and {} more", others));
}

}  // namespace

Written new_rows(const Destination& destination, const std::optional<Overwrite>& overwrite,
                 std::shared_ptr<TableWriter> writer, int64_t rows, std::stop_token stop) {
  auto stage = [destination, overwrite, rows, writer = std::move(writer),
                stop = std::move(stop)](TableTransaction& transaction) {
    SnapshotEdit edit{.target = destination.target, .added = writer->finish()};
    const std::string inserted =
        std::format("Inserted {} into {}", counted(rows, "row"), destination.name());
    if (!overwrite) {
      transaction.edit(std::move(edit));
      return Written::Outcome{rows, inserted + destination.remark(rows > 0)};
    }
    const WriteResult result =
        overwrite->is_dynamic
            ? overwrite_partitions(transaction, std::move(edit), stop)
            : serac::overwrite(transaction, std::move(edit), overwrite->filter, stop);
    return Written::Outcome{rows, std::format("{}, replacing {}{}", inserted, replaced(result),
                                              destination.remark(rows + result.deleted > 0))};
  };
  return {destination.table.id, std::move(stage)};
}

}  // namespace serac::sql
