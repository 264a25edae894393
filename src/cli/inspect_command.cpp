#include <algorithm>
#include <format>
#include <memory>
#include <ranges>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/interrupts.h"
#include "cli/report_text.h"
#include "cli/snapshot_graph.h"

namespace serac::cli {
namespace {

constexpr size_t kShownPartitions = 5;

struct InspectArguments {
  std::string table;
  std::optional<bool> is_jsonl;
};

double share(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// The largest partition's size over the median's.
double skew_of(const Health& health) {
  const auto& partitions = health.partitions;
  if (partitions.empty()) return 0;
  return share(partitions[0].totals.bytes, partitions[partitions.size() / 2].totals.bytes);
}

std::string bar(int64_t value, int64_t most) {
  constexpr int kWidth = 24;
  const int filled = value == 0 ? 0 : std::max(1, static_cast<int>(share(value, most) * kWidth));
  std::string text;
  for (int i = 0; i < kWidth; ++i) text += i < filled ? "█" : " ";
  return text;
}

std::string files_text(const FileTotals& totals) {
  return std::format("{}, {}", count_text(totals.files, "file"), size_text(totals.bytes));
}

void draw_files(const Health& health, std::ostream& out) {
  out << "\nFile sizes (the target is " << size_text(health.target_file_bytes) << ")\n";
  int64_t most = 0;
  for (const Health::SizeClass& size : health.sizes) most = std::max(most, size.totals.files);
  for (const Health::SizeClass& size : health.sizes) {
    out << std::format("  < {:>8}  {}  {}\n", size_text(size.below_bytes),
                       bar(size.totals.files, most), files_text(size.totals));
  }
  if (!health.partitions[0].name.empty() || health.partitions.size() > 1) {
    out << std::format("\nPartitions ({}; the largest is {:.1f} times the median)\n",
                       health.partitions.size(), skew_of(health));
    for (const auto& [name, totals] : health.partitions | std::views::take(kShownPartitions)) {
      out << std::format("  {}  {}  {}\n", bar(totals.bytes, health.partitions[0].totals.bytes),
                         name.empty() ? "(unpartitioned)" : printable(name), files_text(totals));
    }
  }
  out << std::format("\nDeletes\n  by position: {:.1f}% of rows, in {}\n  by key: {}, in {}\n",
                     100 * share(health.position_deletes.rows, health.data.rows),
                     files_text(health.position_deletes),
                     count_text(health.equality_deletes.rows, "key"),
                     files_text(health.equality_deletes));
  if (!health.clustering.empty())
    out << "\nClustering (files of a partition that a look-up reads)\n";
  for (const Health::Clustering& column : health.clustering) {
    out << std::format("  {}: {:.1f} of {:.1f}\n", printable(column.column), column.files_read,
                       column.files);
  }
}

void draw(const Table& table, const Health& health) {
  std::ostream& out = console().results();
  out << std::format("{}: {} in {}; {}; format version {}\n", printable(table.name()),
                     count_text(health.data.rows, "row"), files_text(health.data),
                     count_text(health.manifests, "manifest"), table.format_version());
  const std::vector<SnapshotInfo> snapshots = table.snapshots();
  out << "\nSnapshots (" << snapshots.size() << ")\n";
  for (const std::string& line : draw_snapshots(snapshots, table.refs()))
    out << "  " << line << '\n';
  if (health.data.files > 0) draw_files(health, out);
  out << std::format("\nReclaimable\n  by expiry of {}: {}\n  orphans: {}\n",
                     count_text(health.expirable_snapshots, "snapshot"),
                     files_text(health.expirable), files_text(health.orphans));
  out << (health.findings.empty() ? "\nThe table is healthy.\n" : "\nFindings\n");
  for (const Finding& finding : health.findings) {
    out << std::format("  {}: {}\n    {};\n", finding.kind, printable(finding.message),
                       printable(finding.statement));
  }
}

void print_history(const Table& table) {
  for (const SnapshotInfo& snapshot : table.snapshots()) {
    JsonLine line("snapshot");
    line.number("id", snapshot.id).number("timestamp_ms", snapshot.timestamp_ms);
    if (snapshot.parent_id) line.number("parent_id", *snapshot.parent_id);
    if (snapshot.summary.contains("operation"))
      line.text("operation", snapshot.summary.at("operation"));
    line.print();
  }
  for (const Ref& ref : table.refs()) {
    JsonLine line(ref.is_tag ? "tag" : "branch");
    line.text("name", ref.name).number("snapshot_id", ref.snapshot_id.value_or(0)).print();
  }
}

void print_lines(const Table& table, const Health& health) {
  JsonLine head("table");
  head.text("name", table.name()).number("format_version", table.format_version());
  head.totals(health.data).number("manifests", health.manifests);
  head.number("target_file_bytes", health.target_file_bytes).fraction("skew", skew_of(health));
  head.fraction("delete_ratio", share(health.position_deletes.rows, health.data.rows)).print();
  print_history(table);
  for (const auto& [below_bytes, totals] : health.sizes) {
    JsonLine("file_sizes").number("below_bytes", below_bytes).totals(totals).print();
  }
  for (const auto& [name, totals] : health.partitions) {
    JsonLine("partition").text("name", name).totals(totals).print();
  }
  JsonLine("position_deletes").totals(health.position_deletes).print();
  JsonLine("equality_deletes").totals(health.equality_deletes).print();
  for (const Health::Clustering& column : health.clustering) {
    JsonLine line("clustering");
    line.text("column", column.column).fraction("files_read", column.files_read);
    line.fraction("files", column.files).print();
  }
  JsonLine reclaimable("reclaimable");
  reclaimable.number("snapshots", health.expirable_snapshots);
  reclaimable.number("expirable_files", health.expirable.files);
  reclaimable.number("expirable_bytes", health.expirable.bytes);
  reclaimable.number("orphan_files", health.orphans.files);
  reclaimable.number("orphan_bytes", health.orphans.bytes).print();
  for (const Finding& finding : health.findings) JsonLine("finding").finding(finding).print();
}

}  // namespace

Action declare_inspect(Command& command) {
  auto arguments = std::make_shared<InspectArguments>();
  command.text({"TABLE", "", "Such as shop.orders", true}, arguments->table);
  declare_format(command, arguments->is_jsonl);
  return [arguments](const Catalog& catalog) {
    const StopOnInterrupt stop;
    Table table = catalog.load_table(arguments->table);
    const Health health = examine(table, stop.token());
    arguments->is_jsonl.value_or(false) ? print_lines(table, health) : draw(table, health);
  };
}

}  // namespace serac::cli
