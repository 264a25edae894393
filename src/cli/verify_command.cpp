#include <format>
#include <memory>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/interrupts.h"
#include "cli/report_text.h"
#include "serac/error.h"

namespace serac::cli {
namespace {

struct VerifyArguments {
  std::string table;
  bool deep = false;
  std::optional<bool> is_jsonl;
};

void run_verify(const Catalog& catalog, const VerifyArguments& arguments) {
  const StopOnInterrupt stop;
  const Table table = catalog.load_table(arguments.table);
  const auto [checked, problems] = verify(table, {.deep = arguments.deep, .stop = stop.token()});
  const bool is_jsonl = arguments.is_jsonl.value_or(false);
  for (const auto& [location, message] : problems) {
    if (is_jsonl) {
      JsonLine("problem").text("location", location).text("message", message).print();
    } else {
      console().results() << printable(location) << ": " << printable(message) << '\n';
    }
  }
  if (is_jsonl)
    JsonLine("checked").totals(checked).number("problems", std::ssize(problems)).print();
  const std::string scope = std::format("{} ({}) of {}", count_text(checked.files, "file"),
                                        size_text(checked.bytes), table.name());
  if (!problems.empty()) {
    throw Error(ErrorKind::Corrupt,
                std::format("{} in {}", count_text(std::ssize(problems), "problem"), scope));
  }
  if (!is_jsonl) console().results() << "No problems in " << printable(scope) << '\n';
}

}  // namespace

Action declare_verify(Command& command) {
  auto arguments = std::make_shared<VerifyArguments>();
  command.text({"TABLE", "", "Such as shop.orders", true}, arguments->table);
  command.flag("--deep", "Read every row, and not only footers", arguments->deep);
  declare_format(command, arguments->is_jsonl);
  return [arguments](const Catalog& catalog) { run_verify(catalog, *arguments); };
}

}  // namespace serac::cli
