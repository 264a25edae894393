#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <deque>
#include <memory>
#include <system_error>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/interrupts.h"
#include "cli/shell.h"
#include "serac/error.h"

namespace serac::cli {
namespace {

constexpr size_t kMaxScriptBytes = size_t{1} << 30;
constexpr std::string_view kStandardInput = "-";

struct SqlArguments {
  std::optional<std::string> sql;
  std::optional<std::string> file;
  std::optional<OutputFormat> format;
};

[[noreturn]] void fail_reading(ErrorKind kind, const std::string& path, const std::string& cause) {
  const std::string name = path == kStandardInput ? "standard input" : "'" + path + "'";
  throw Error(kind, "cannot read SQL from " + name + ": " + cause);
}

std::string read_text(int descriptor, const std::string& path) {
  // A string that grows would take three times the limit before it passed it.
  std::deque<char> text;
  std::array<char, size_t{64} * 1024> buffer{};
  while (true) {
    if (interrupted()) throw Error(ErrorKind::Cancelled, "cancelled");
    const ssize_t size = read(descriptor, buffer.data(), buffer.size());
    if (size == 0) return {text.begin(), text.end()};
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) fail_reading(ErrorKind::Io, path, std::generic_category().message(errno));
    const std::string_view piece(buffer.data(), size);
    if (piece.contains('\0')) fail_reading(ErrorKind::Invalid, path, "it is not UTF-8 text");
    text.insert(text.end(), piece.begin(), piece.end());
    if (text.size() > kMaxScriptBytes) fail_reading(ErrorKind::Invalid, path, "it is over 1 GiB");
  }
}

/// The same script whether or not Windows saved it.
std::string without_bom_and_crlf(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string plain;
  plain.reserve(text.size());
  for (size_t at = 0; at < text.size(); ++at) {
    if (!text.substr(at).starts_with("\r\n")) plain += text[at];
  }
  return plain;
}

std::string read_script(const std::string& path) {
  if (path == kStandardInput) return without_bom_and_crlf(read_text(STDIN_FILENO, path));
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  if (!file) fail_reading(ErrorKind::Io, path, std::generic_category().message(errno));
  return without_bom_and_crlf(read_text(fileno(file.get()), path));
}

void run_sql(const Catalog& catalog, const SqlArguments& arguments) {
  const OutputFormat format = arguments.format.value_or(OutputFormat::Table);
  if (arguments.sql && arguments.sql->ends_with(".sql") &&
      arguments.sql->find_first_of(" \t\n") == std::string::npos) {
    throw UsageError("to run a file of statements, pass -f " + *arguments.sql);
  }
  std::vector<std::string> scripts;
  if (arguments.file) scripts.push_back(read_script(*arguments.file));
  if (arguments.sql) scripts.push_back(*arguments.sql);
  if (scripts.empty() && isatty(STDIN_FILENO) == 0) {
    scripts.push_back(read_script(std::string(kStandardInput)));
  }

  Session session(catalog, console().events());
  if (scripts.empty()) run_shell(session, format);
  for (const std::string& script : scripts) {
    const CancelOnInterrupt cancel(session);
    session.run(script, console().results(), format);
  }
  if (!scripts.empty() && session.in_transaction()) {
    throw Error(ErrorKind::Invalid,
                "the script ended inside BEGIN, so its transaction was rolled back: add COMMIT");
  }
}

}  // namespace

Action declare_sql(Command& command) {
  auto arguments = std::make_shared<SqlArguments>();
  command.optional_text({"SQL", "", "Statements, separated by semicolons"}, arguments->sql);
  command.optional_text({"-f,--file", "FILE", "A script, run before SQL; - is standard input"},
                        arguments->file);
  command.choice(
      "--format", "How rows are printed [table]",
      {{"table", OutputFormat::Table}, {"csv", OutputFormat::Csv}, {"jsonl", OutputFormat::Jsonl}},
      arguments->format);
  return [arguments](const Catalog& catalog) { run_sql(catalog, *arguments); };
}

}  // namespace serac::cli
