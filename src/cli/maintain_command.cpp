#include <chrono>
#include <format>
#include <memory>
#include <thread>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/interrupts.h"
#include "cli/report_text.h"
#include "serac/error.h"

namespace serac::cli {
namespace {

using Clock = std::chrono::steady_clock;

struct MaintainArguments {
  std::optional<std::string> table;
  bool all = false;
  bool dry_run = false;
  std::optional<std::string> every;
  std::optional<bool> is_jsonl;
};

void add_tables(const Catalog& catalog, std::string_view parent, std::vector<std::string>& tables) {
  for (const std::string& space : catalog.list_namespaces(parent)) {
    for (std::string& table : catalog.list_tables(space)) tables.push_back(std::move(table));
    add_tables(catalog, space, tables);
  }
}

void maintain_one(const Catalog& catalog, const std::string& name,
                  const MaintainArguments& arguments, const std::stop_token& stop) {
  const bool is_jsonl = arguments.is_jsonl.value_or(false);
  std::ostream& out = console().results();
  bool has_findings = false;
  int64_t unmended = 0;
  const auto report = [&](const Finding& finding) {
    has_findings = true;
    unmended += finding.is_automatic ? 0 : 1;
    const bool has_run = finding.is_automatic && !arguments.dry_run;
    if (is_jsonl) {
      JsonLine("finding").text("table", name).finding(finding).boolean("mended", has_run).print();
    } else {
      out << std::format("{}: {}\n  {}: {};\n", printable(name), printable(finding.message),
                         has_run                ? "ran"
                         : finding.is_automatic ? "would run"
                                                : "cannot run",
                         printable(finding.statement));
    }
    out.flush();
  };
  Table table = catalog.load_table(name);
  maintain(table, {.dry_run = arguments.dry_run, .report = report, .stop = stop});
  if (unmended > 0) {
    throw Error(ErrorKind::Invalid, count_text(unmended, "finding") + " cannot be mended");
  }
  if (has_findings || arguments.every) return;
  if (is_jsonl) return JsonLine("nothing_to_do").text("table", name).print();
  out << printable(name) << ": nothing to do\n";
  if (arguments.all) return;
  console().notice("Small files are compacted once a partition has five");
}

/// One table's failure is no reason to neglect the others. Returns how many failed.
int64_t maintain_each(const Catalog& catalog, const MaintainArguments& arguments,
                      const std::stop_token& stop) {
  std::vector<std::string> tables;
  arguments.all ? add_tables(catalog, "", tables) : tables.push_back(*arguments.table);
  if (tables.empty() && !arguments.every) console().notice("The catalog has no tables");
  int64_t failures = 0;
  for (const std::string& name : tables) {
    try {
      maintain_one(catalog, name, arguments, stop);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Cancelled || console().pipe_closed()) throw;
      console().error(std::format("{}: {}", name, error.what()));
      ++failures;
    }
  }
  return failures;
}

void run_maintain(const Catalog& catalog, const MaintainArguments& arguments) {
  if (arguments.all == arguments.table.has_value()) {
    throw UsageError("name one table to maintain, or give --all");
  }
  const StopOnInterrupt stop;
  if (!arguments.every && !arguments.all) {
    return maintain_one(catalog, *arguments.table, arguments, stop.token());
  }
  if (!arguments.every) {
    const int64_t failures = maintain_each(catalog, arguments, stop.token());
    if (failures == 0) return;
    throw Error(ErrorKind::Io, count_text(failures, "table") + " could not be maintained");
  }
  const std::chrono::seconds interval = parse_interval("--every", *arguments.every);
  if (arguments.table) catalog.load_table(*arguments.table);
  while (!interrupted()) {
    const Clock::time_point next = Clock::now() + interval;
    maintain_each(catalog, arguments, stop.token());
    while (Clock::now() < next && !interrupted()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }
}

}  // namespace

Action declare_maintain(Command& command) {
  auto arguments = std::make_shared<MaintainArguments>();
  command.optional_text({"TABLE", "", "Such as shop.orders"}, arguments->table);
  command.flag("--all", "Every table of the catalog", arguments->all);
  command.flag("--dry-run", "Only say what would be done", arguments->dry_run);
  command.optional_text({"--every", "TIME", "Go on until stopped: 30s, 10m, 6h, 1d"},
                        arguments->every);
  declare_format(command, arguments->is_jsonl);
  return [arguments](const Catalog& catalog) { run_maintain(catalog, *arguments); };
}

}  // namespace serac::cli
