// Runs each file in cases/ in one session on a new warehouse. A file is made of steps:
//
//   > SQL                 Lines that start with two spaces continue it.
//   a,b                   The whole output, in CSV unless `% jsonl` or `% table` came before.
//   ~ text                Instead, text that the output holds.
//   - text                A notice.
//   ! Kind: text          The error.
//
// A step with none of these must print nothing. $FOLDER is the folder that holds the warehouse.
// A file with $MODE runs once for each format version and write mode, with those table properties.

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <format>
#include <sstream>
#include <utility>

#include "base/text.h"
#include "serac/error.h"
#include "serac/session.h"
#include "support/folders.h"

namespace serac {
namespace {

using testing::HasSubstr;

struct Step {
  int line = 0;
  std::string sql;
  OutputFormat format = OutputFormat::Csv;
  std::string output{};
  std::vector<std::string> fragments{};
  std::vector<std::string> notices{};
  std::string error{};
};

std::vector<Step> parse_steps(const std::string& text) {
  std::vector<Step> steps;
  OutputFormat format = OutputFormat::Csv;
  int number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++number;
    if (line.empty() || line.starts_with("# ") || line == "#") continue;
    const std::string rest = line.size() > 2 ? line.substr(2) : "";
    if (line.starts_with("% ")) {
      format = rest == "jsonl"   ? OutputFormat::Jsonl
               : rest == "table" ? OutputFormat::Table
                                 : OutputFormat::Csv;
    } else if (line.starts_with("> ")) {
      steps.push_back({.line = number, .sql = rest, .format = format});
    } else if (line.starts_with("  ")) {
      steps.back().sql += "\n" + line;
    } else if (line.starts_with("~ ")) {
      steps.back().fragments.push_back(rest);
    } else if (line.starts_with("- ")) {
      steps.back().notices.push_back(rest);
    } else if (line.starts_with("! ")) {
      steps.back().error = rest;
    } else {
      steps.back().output += line + "\n";
    }
  }
  return steps;
}

std::string kind_name(ErrorKind kind) {
  static constexpr std::array kNames{"Invalid",       "NotFound", "AlreadyExists", "Conflict",
                                     "CommitUnknown", "Corrupt",  "Unsupported",   "Io",
                                     "Cancelled"};
  return kNames.at(std::to_underlying(kind));
}

void check_step(Session& session, const Step& step, std::vector<std::string>& notices) {
  std::ostringstream out;
  notices.clear();
  try {
    session.run(step.sql, out, step.format);
  } catch (const Error& error) {
    ASSERT_NE(step.error, "") << error.what();
    const size_t colon = step.error.find(": ");
    EXPECT_EQ(kind_name(error.kind()), step.error.substr(0, colon)) << error.what();
    EXPECT_THAT(error.what(), HasSubstr(step.error.substr(colon + 2)));
    return;
  }
  EXPECT_EQ(step.error, "") << "it succeeded";
  if (step.fragments.empty()) EXPECT_EQ(out.str(), step.output);
  for (const std::string& fragment : step.fragments) EXPECT_THAT(out.str(), HasSubstr(fragment));
  if (!step.notices.empty()) EXPECT_EQ(notices, step.notices);
}

std::filesystem::path cases_folder() { return test::project_folder() / "tests/sql/cases"; }

std::vector<std::string> case_names() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(cases_folder())) {
    names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

class Cases : public testing::TestWithParam<std::string> {};

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

void run_case(const std::string& name, const std::string& script) {
  const test::TempFolder folder;
  const std::string text = replaced(script, "$FOLDER", folder.path());
  std::vector<std::string> notices;
  Session session(Catalog::open(folder / "warehouse"),
                  {.notice = [&](std::string_view notice) { notices.emplace_back(notice); }});
  const std::vector<Step> steps = parse_steps(text);
  ASSERT_FALSE(steps.empty());
  for (const Step& step : steps) {
    SCOPED_TRACE(name + ".test:" + std::to_string(step.line) + ": " + step.sql);
    check_step(session, step, notices);
  }
}

TEST_P(Cases, Pass) {
  const std::string text = test::read_file(cases_folder() / (GetParam() + ".test"));
  if (!text.contains("$MODE")) return run_case(GetParam(), text);
  for (const int version : {1, 2, 3}) {
    for (const std::string_view mode : {"copy-on-write", "merge-on-read"}) {
      if (version == 1 && mode == "merge-on-read") continue;
      const std::string properties = std::format(
          "'format-version' = '{0}', 'write.delete.mode' = '{1}', 'write.update.mode' = '{1}', "
          "'write.merge.mode' = '{1}'",
          version, mode);
      SCOPED_TRACE(properties);
      run_case(GetParam(), replaced(text, "$MODE", properties));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Sql, Cases, testing::ValuesIn(case_names()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace serac
