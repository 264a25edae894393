#include <malloc.h>

#include <cstdlib>
#include <memory>
#include <thread>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/interrupts.h"
#include "serac/server.h"

namespace serac::cli {
namespace {

struct ServeArguments {
  ServerOptions options;
  std::optional<int64_t> port;
  std::optional<std::string> idle_timeout;
  bool maintains = false;
  std::optional<std::string> every;
};

void run_serve(const Catalog& catalog, const ServeArguments& arguments) {
  ServerOptions options = arguments.options;
  if (arguments.port && !std::in_range<uint16_t>(*arguments.port))
    throw UsageError("--port takes 0 to 65535");
  if (arguments.every && !arguments.maintains) throw UsageError("--every needs --maintain");
  options.port = static_cast<uint16_t>(arguments.port.value_or(options.port));
  if (arguments.idle_timeout)
    options.idle_timeout = parse_interval("--idle-timeout", *arguments.idle_timeout);
  if (arguments.maintains)
    options.maintain_every = parse_interval("--every", arguments.every.value_or("1h"));
  if (const char* token = std::getenv("SERAC_TOKEN")) {
    // Whoever set it meant the server to be closed.
    if (*token == '\0') throw UsageError("SERAC_TOKEN is set, but empty");
    options.token = token;
  }
  options.on_ready = [](const std::string& url) {
    console().results() << "Serving at " << url << '\n' << std::flush;
  };
  options.log = Console::log;
  // Each commit replaces a large text. In the heap, those leave holes that double its size.
  mallopt(M_MMAP_THRESHOLD, 64 << 10);
  // Each connection has a thread, but no more of them run at once than there are cores.
  mallopt(M_ARENA_MAX, static_cast<int>(std::thread::hardware_concurrency()));
  const StopOnInterrupt stop;
  options.stop = stop.token();
  serve(catalog, options);
}

}  // namespace

Action declare_serve(Command& command) {
  auto arguments = std::make_shared<ServeArguments>();
  ServerOptions& options = arguments->options;
  command.text({"--host", "H", "Any but loopback needs SERAC_TOKEN or --tokens [127.0.0.1]"},
               options.host);
  command.number({"--port", "N", "0 picks a free one [8181]"}, arguments->port);
  command.text({"--tokens", "FILE", "Hashed tokens and their rights, in YAML"},
               options.tokens_file);
  command.text({"--tls-cert", "FILE", "The certificate chain, in PEM"}, options.tls_certificate);
  command.text({"--tls-key", "FILE", "Its private key, in PEM"}, options.tls_key);
  command.list(
      {"--allow-location", "FOLDER", "Where tables may lie besides the warehouse; repeatable"},
      options.allowed_locations);
  command.optional_text(
      {"--idle-timeout", "TIME", "Close silent or slow connections after this [60s]"},
      arguments->idle_timeout);
  command.flag("--maintain", "Maintain every table in the background", arguments->maintains);
  command.optional_text({"--every", "TIME", "The pause between rounds of --maintain [1h]"},
                        arguments->every);
  return [arguments](const Catalog& catalog) { run_serve(catalog, *arguments); };
}

}  // namespace serac::cli
