#include <fcntl.h>
#include <unistd.h>

#include <exception>
#include <new>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/interrupts.h"
#include "serac/error.h"

namespace serac::cli {
namespace {

constexpr int kFailedStatus = 1;
constexpr int kTimedOutStatus = 124;
constexpr int kCancelledStatus = 130;
constexpr int kClosedPipeStatus = 141;

/// If a standard stream is closed, the next file opened takes its number, and messages would be
/// written into it. A stand-in that cannot be written keeps the number.
void reserve_standard_streams() {
  for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) == -1) open("/dev/null", O_RDONLY);
  }
}

int run(int count, char** arguments) {
  reserve_standard_streams();
  catch_signals();
  try {
    const int status =
        dispatch({{"sql", "Run SQL statements, or start a shell", declare_sql},
                  {"load", "Load Parquet, CSV or JSON lines into a table", declare_load},
                  {"migrate", "Bring a Hive table into an Iceberg table", declare_migrate},
                  {"ingest", "Stream records from Kafka or a file into a table", declare_ingest},
                  {"wait", "Wait until a table is complete up to a time", declare_wait},
                  {"follow", "Stream a table's new rows or changes", declare_follow},
                  {"inspect", "Show a table's history, files and health", declare_inspect},
                  {"maintain", "Compact and clean up tables, as each needs", declare_maintain},
                  {"verify", "Check a table's files against its metadata", declare_verify},
                  {"keys", "Create a master key, for encrypted tables", declare_keys},
                  {"serve", "Serve the catalog by Iceberg's REST protocol", declare_serve}},
                 count, arguments);
    console().results().flush();
    console().end_progress();
    return status;
  } catch (const std::bad_alloc&) {
    console().error("this needs more memory than there is");
    return kFailedStatus;
  } catch (const std::exception& error) {
    console().error(error.what());
    if (dynamic_cast<const UsageError*>(&error) != nullptr) return kUsageStatus;
    if (dynamic_cast<const TimedOut*>(&error) != nullptr) return kTimedOutStatus;
    const auto* known = dynamic_cast<const Error*>(&error);
    if (known != nullptr && known->kind() == ErrorKind::Cancelled) return kCancelledStatus;
    return console().pipe_closed() ? kClosedPipeStatus : kFailedStatus;
  }
}

}  // namespace
}  // namespace serac::cli

int main(int count, char** arguments) { return serac::cli::run(count, arguments); }
