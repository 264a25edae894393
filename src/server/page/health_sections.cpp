#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <ranges>

#include "server/page/sections.h"

namespace serac::server {
namespace {

constexpr size_t kChartedPartitions = 10;

double percent(double part, double whole) { return whole <= 0 ? 0 : 100 * part / whole; }

std::string amount_text(int64_t count, std::string_view noun) {
  return std::format("{} {}{}", number_text(count), noun, count == 1 ? "" : "s");
}

std::string totals_text(const FileTotals& totals) {
  return amount_text(totals.files, "file") + ", " + bytes_text(totals.bytes);
}

void add_bar(Html& chart, std::string_view label, auto part, auto whole, std::string_view value) {
  chart.add(
      R"(<tr><th>{}</th><td class="bar"><svg aria-hidden="true"><rect width="{}%" height="100%" rx="2"/></svg></td><td>{}</td></tr>)",
      label,
      part > 0
          ? std::clamp(percent(static_cast<double>(part), static_cast<double>(whole)), 1.0, 100.0)
          : 0.0,
      value);
}

void add_chart(Html& page, std::string_view title, std::string_view note, const Html& bars) {
  if (!bars.empty())
    page.add(R"(<section><h2>{} <small>{}</small></h2><table class="chart">{}</table></section>)",
             title, note, bars);
}

void add_findings(Html& page, const Health& health) {
  page.add(R"(<section id="findings"><h2>Findings</h2>)");
  if (health.findings.empty()) page.add("<p>The table is healthy.</p>");
  for (const Finding& finding : health.findings) {
    page.add(R"(<div class="finding"><b>{}</b> {}<pre>{};</pre></div>)", finding.kind,
             finding.message, finding.statement);
  }
  page.add("</section>");
}

void add_file_charts(Html& page, const Health& health) {
  Html sizes;
  int64_t most = 0;
  for (const Health::SizeClass& size : health.sizes) most = std::max(most, size.totals.files);
  for (const Health::SizeClass& size : health.sizes)
    add_bar(sizes, "< " + bytes_text(size.below_bytes), size.totals.files, most,
            totals_text(size.totals));
  add_chart(page, "File sizes", "the target is " + bytes_text(health.target_file_bytes), sizes);

  Html partitions;
  for (const auto& [name, totals] : health.partitions | std::views::take(kChartedPartitions)) {
    if (name.empty() && health.partitions.size() == 1) break;
    add_bar(partitions, name.empty() ? "(unpartitioned)" : name, totals.bytes,
            health.partitions[0].totals.bytes, totals_text(totals));
  }
  add_chart(page, "Partitions", "the largest of " + number_text(std::ssize(health.partitions)),
            partitions);

  Html clustering;
  for (const Health::Clustering& column : health.clustering) {
    add_bar(clustering, column.column, column.files_read, column.files,
            std::format("{:.1f} of {:.1f}", column.files_read, column.files));
  }
  add_chart(page, "Clustering", "files of a partition that a look-up reads", clustering);

  Html deletes;
  add_bar(deletes, "by position", health.position_deletes.rows, health.data.rows,
          amount_text(health.position_deletes.rows, "row") + " in " +
              totals_text(health.position_deletes));
  add_bar(deletes, "by key", health.equality_deletes.rows, health.data.rows,
          amount_text(health.equality_deletes.rows, "key") + " in " +
              totals_text(health.equality_deletes));
  add_chart(page, "Deletes", "as a share of all rows", deletes);
}

}  // namespace

Html health_sections(const Health& health) {
  Html page;
  page.add(R"(<ul class="totals">)");
  for (const auto& [value, label] :
       {std::pair(number_text(health.data.rows), "rows, before deletes"),
        std::pair(number_text(health.data.files), "data files"),
        std::pair(bytes_text(health.data.bytes), "of data"),
        std::pair(number_text(health.manifests), "manifests")}) {
    page.add("<li><b>{}</b>{}</li>", value, label);
  }
  page.add("</ul>");
  add_findings(page, health);
  page.add(R"(<div class="charts">)");
  if (health.data.files > 0) add_file_charts(page, health);
  Html spare;
  const int64_t all_bytes = health.data.bytes + health.expirable.bytes + health.orphans.bytes;
  add_bar(spare, amount_text(health.expirable_snapshots, "old snapshot"), health.expirable.bytes,
          all_bytes, totals_text(health.expirable));
  add_bar(spare, "orphans", health.orphans.bytes, all_bytes, totals_text(health.orphans));
  add_chart(page, "Reclaimable", "as a share of all bytes", spare);
  return page.add("</div>");
}

std::string bytes_text(int64_t bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  const int unit =
      bytes < 1024 ? 0 : (static_cast<int>(std::bit_width(static_cast<uint64_t>(bytes))) - 1) / 10;
  return std::format("{:.4g} {}",
                     std::round(std::ldexp(static_cast<double>(bytes), -10 * unit) * 10) / 10,
                     kUnits.at(unit));
}

std::string number_text(int64_t number) {
  if (number < 1000) return std::to_string(number);
  return std::format("{},{:03}", number_text(number / 1000), number % 1000);
}

}  // namespace serac::server
