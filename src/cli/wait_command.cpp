#include <format>
#include <memory>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/interrupts.h"
#include "cli/stream_flags.h"
#include "serac/ingest.h"

namespace serac::cli {
namespace {

struct WaitArguments {
  std::string table;
  std::string until;
  std::optional<std::string> timeout;
};

void run_wait(const Catalog& catalog, const WaitArguments& arguments) {
  const StopOnInterrupt stop;
  WaitOptions options{.until = arguments.until, .stop = stop.token()};
  if (arguments.timeout) options.timeout = parse_duration("--timeout", *arguments.timeout);
  const auto [is_complete, watermark] = wait_for_watermark(catalog, arguments.table, options);
  if (is_complete) {
    return console().notice(std::format("{} is complete up to {}", arguments.table, watermark));
  }
  throw TimedOut(std::format("timed out: {} {}", arguments.table,
                             !watermark.empty() ? "is only complete up to " + watermark
                             : catalog.has_table(arguments.table)
                                 ? "has no watermark; serac ingest --watermark records one"
                                 : "does not exist"));
}

}  // namespace

Action declare_wait(Command& command) {
  auto arguments = std::make_shared<WaitArguments>();
  command.text({"TABLE", "", "Such as shop.orders", true}, arguments->table);
  command.text({"--until", "TIME", "2026-03-01 or 2026-03-01T06:00:00+01:00; UTC by default", true},
               arguments->until);
  command.optional_text({"--timeout", "TIME", "Give up after this, with the status 124"},
                        arguments->timeout);
  return [arguments](const Catalog& catalog) { run_wait(catalog, *arguments); };
}

}  // namespace serac::cli
