#include "cli/shell.h"

#include <algorithm>
#include <cctype>
#include <string>

#include "cli/console.h"
#include "cli/interrupts.h"
#include "cli/line_editor.h"
#include "serac/error.h"
#include "serac/version.h"

namespace serac::cli {
namespace {

constexpr std::string_view kHelp =
    R"(End a statement with a semicolon. Tab completes a word, Up and Ctrl-R recall statements,
Ctrl-C cancels one, and Ctrl-D or "exit" leaves.
  SHOW NAMESPACES;   SHOW TABLES IN db;   DESCRIBE db.t;   SELECT * FROM db.t.snapshots;)";

/// The line in lower case, without spaces around it or a semicolon after it.
std::string bare_word(std::string line) {
  line.erase(line.find_last_not_of(" \t\n;") + 1);
  line.erase(0, line.find_first_not_of(" \t"));
  std::ranges::transform(line, line.begin(), [](unsigned char c) { return std::tolower(c); });
  return line;
}

void run_statements(Session& session, const std::string& sql, OutputFormat format) {
  try {
    console().end_progress();
    const CancelOnInterrupt cancel(session);
    session.run(sql, console().results(), format);
    console().results().flush();
    console().end_progress();
  } catch (const Error& error) {
    if (terminated() || console().pipe_closed()) throw;
    console().error(error.what());
  }
}

}  // namespace

void run_shell(Session& session, OutputFormat format) {
  console().notice("Serac " + std::string(version()) + R"(. Type "help" for help.)");
  std::string statement;
  LineEditor editor([&](std::string_view line) {
    try {
      return session.completions(statement + std::string(line));
    } catch (const Error&) {
      return std::vector<std::string>();
    }
  });
  while (true) {
    clear_interrupt();
    const auto line =
        terminated() ? std::nullopt : editor.read_line(statement.empty() ? "serac> " : "  ...> ");
    if (terminated()) throw Error(ErrorKind::Cancelled, "cancelled");
    if (!line) {
      console().notice("");
      if (interrupted()) {
        statement.clear();
        continue;
      }
      if (!statement.empty()) console().notice("The last statement had no semicolon: not run.");
      return;
    }
    if (statement.empty()) {
      const std::string word = bare_word(*line);
      if (word == "exit" || word == "quit" || word == ".exit" || word == ".quit" || word == "\\q") {
        return;
      }
      if (word == "help" || word == ".help") {
        console().notice(kHelp);
        continue;
      }
      if (word.empty() || (word.starts_with("--") && !word.contains('\n'))) continue;
    }
    statement += *line;
    if (!Session::is_complete(statement)) continue;
    editor.remember(statement.substr(0, statement.find_last_not_of('\n') + 1));
    run_statements(session, statement, format);
    statement.clear();
  }
}

}  // namespace serac::cli
