#include <poll.h>
#include <unistd.h>

#include <memory>
#include <ranges>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/interrupts.h"
#include "cli/stream_flags.h"
#include "serac/error.h"
#include "serac/follow.h"

namespace serac::cli {
namespace {

struct FollowArguments {
  std::string table;
  FollowOptions options;
  std::string key;
  std::optional<std::string> poll_interval;
  KafkaFlags kafka;
};

/// The library writes past the console, which has to meet a closed pipe itself to report one.
void report_closed_pipe() {
  pollfd output{.fd = STDOUT_FILENO};
  if (poll(&output, 1, 0) > 0 && (output.revents & POLLERR) != 0) {
    console().results().put('\n').flush();
  }
}

void run_follow(const Catalog& catalog, const FollowArguments& arguments) {
  FollowOptions options = arguments.options;
  if (options.stop_at_end && !options.from_snapshot && !options.with_existing &&
      options.checkpoint.empty()) {
    throw UsageError(
        "it starts at the end by default, so --stop-at-end needs --from-snapshot, "
        "--with-existing or --checkpoint");
  }
  for (const auto name : std::views::split(arguments.key, ',')) {
    options.key.emplace_back(name.begin(), name.end());
    options.key.back().erase(0, options.key.back().find_first_not_of(' '));
  }
  if (arguments.poll_interval) {
    options.poll_interval = parse_duration("--poll-interval", *arguments.poll_interval);
  }
  options.kafka = arguments.kafka.settings();
  options.log = log_with_time;
  const StopOnInterrupt stop;
  options.stop = stop.token();
  try {
    follow(catalog, arguments.table, options);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Io && options.to.empty()) report_closed_pipe();
    throw;
  }
}

}  // namespace

Action declare_follow(Command& command) {
  auto arguments = std::make_shared<FollowArguments>();
  FollowOptions& options = arguments->options;
  command.text({"TABLE", "", "Such as shop.orders", true}, arguments->table);
  command.flag("--changes", "Deleted rows too, and each row's _change_type", options.changes);
  command.text({"--where", "CONDITION", "Only rows that pass: \"country = 'DE'\""}, options.filter);
  command.text({"--checkpoint", "FILE", "Keeps how far it has come, and resumes there"},
               options.checkpoint);
  command.number({"--from-snapshot", "ID", "Start after this snapshot [the current one]"},
                 options.from_snapshot);
  command.flag("--with-existing", "First send the rows of that snapshot", options.with_existing);
  command.flag("--stop-at-end", "Exit after the current snapshot", options.stop_at_end);
  command.optional_text({"--poll-interval", "TIME", "How often to look for commits [1s]"},
                        arguments->poll_interval);
  command.text({"--to", "URL", "kafka://BROKERS/TOPIC, in place of standard output"}, options.to);
  command.text({"--key", "COLUMNS", "Of Kafka's messages [the identifier fields]"}, arguments->key);
  arguments->kafka.declare(command);
  return [arguments](const Catalog& catalog) { run_follow(catalog, *arguments); };
}

}  // namespace serac::cli
