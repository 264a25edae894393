#include "cli/line_editor.h"

#include <langinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <clocale>
#include <cstdio>
#include <cstdlib>

#include <poll.h>
#include "cli/interrupts.h"
#include "serac/error.h"

namespace serac::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kHistoryEntries = 1000;
constexpr size_t kMaxListedCompletions = 60;
constexpr size_t kListWidth = 80;

/// Statements may hold secrets, so the folder is the user's alone.
fs::path private_history_file() {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  fs::path folder;
  if (state != nullptr && fs::path(state).is_absolute()) {
    folder = fs::path(state) / "serac";
  } else if (home != nullptr && fs::path(home).is_absolute()) {
    folder = fs::path(home) / ".local/state/serac";
  } else {
    return {};
  }
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (!failure) fs::permissions(folder, fs::perms::owner_all, failure);
  return failure ? fs::path() : folder / "history";
}

auto load_history(const fs::path& file) {
  // SQL is UTF-8, and under any other locale libedit drops what is not ASCII.
  if (std::setlocale(LC_CTYPE, "") == nullptr || std::string(nl_langinfo(CODESET)) != "UTF-8") {
    std::setlocale(LC_CTYPE, "C.UTF-8");
  }
  std::unique_ptr<History, void (*)(History*)> entries(history_init(), history_end);
  HistEvent event;
  history(entries.get(), &event, H_SETSIZE, kHistoryEntries);
  history(entries.get(), &event, H_SETUNIQUE, 1);
  if (!file.empty()) history(entries.get(), &event, H_LOAD, file.c_str());
  return entries;
}

bool is_continuation_byte(char byte) { return (byte & 0xC0) == 0x80; }

size_t shared_length(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char x, unsigned char y) {
    return std::tolower(x) == std::tolower(y);
  };
  size_t length = std::ranges::mismatch(a, b, same).in1 - a.begin();
  while (length > 0 && length < a.size() && is_continuation_byte(a[length])) --length;
  return length;
}

/// The longest end of the line with which the completion starts.
std::string_view typed_part(std::string_view line, std::string_view completion) {
  std::string_view typed = line.substr(line.size() - std::min(line.size(), completion.size()));
  while (shared_length(typed, completion) < typed.size()) typed.remove_prefix(1);
  return typed;
}

void list_completions(const std::vector<std::string>& completions) {
  std::string text = "\n";
  size_t line_start = text.size();
  for (size_t index = 0; index < std::min(completions.size(), kMaxListedCompletions); ++index) {
    if (text.size() - line_start + completions[index].size() >= kListWidth) {
      text += '\n';
      line_start = text.size();
    }
    text += completions[index] + "  ";
  }
  text += completions.size() > kMaxListedCompletions ? "...\n" : "\n";
  std::fputs(text.c_str(), stderr);
}

}  // namespace

LineEditor::LineEditor(Completer completer)
    : completer_(std::move(completer)),
      history_file_(private_history_file()),
      history_(load_history(history_file_)),
      // Prompts go to standard error, so that standard output holds only results.
      editor_(el_init("serac", stdin, stderr, stderr), el_end) {
  if (!editor_) throw Error(ErrorKind::Io, "cannot set up the terminal");
  EditLine* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, history_.get());
  el_set(editor, EL_PROMPT, +[](EditLine* self) { return of(self).prompt_.data(); });
  el_set(
      editor, EL_ADDFN, "complete", "Complete a word",
      +[](EditLine* self, int) { return of(self).complete(); });
  el_set(editor, EL_BIND, "^I", "complete", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(editor, nullptr);
}

LineEditor& LineEditor::of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

std::optional<std::string> LineEditor::read_line(std::string_view prompt) {
  prompt_ = prompt;
  // A signal that comes between two reads of the terminal would not end the next one.
  const std::jthread watcher =
      watch_interrupts([reader = pthread_self()] { pthread_kill(reader, kNudgeSignal); });
  int size = 0;
  const char* line = el_gets(editor_.get(), &size);
  if (line == nullptr || size <= 0) return std::nullopt;
  return line;
}

void LineEditor::remember(const std::string& entry) {
  HistEvent event;
  history(history_.get(), &event, H_ENTER, entry.c_str());
  if (history_file_.empty()) return;
  // The file is read again, so that shells that run side by side keep each other's entries.
  const auto saved = load_history(history_file_);
  history(saved.get(), &event, H_ENTER, entry.c_str());
  const fs::path draft = history_file_.string() + "." + std::to_string(getpid());
  std::error_code ignored;
  if (history(saved.get(), &event, H_SAVE, draft.c_str()) >= 0) {
    fs::rename(draft, history_file_, ignored);
  }
  fs::remove(draft, ignored);
}

unsigned char LineEditor::complete() {
  const LineInfo* info = el_line(editor_.get());
  const std::string line(info->buffer, info->cursor);
  if (line.find_first_not_of(' ') == std::string::npos) {
    el_insertstr(editor_.get(), "  ");  // indentation, as in pasted SQL
    return CC_REFRESH;
  }
  // Nobody types that fast, so this tab is part of pasted text.
  if (pollfd input{STDIN_FILENO, POLLIN}; poll(&input, 1, 0) > 0) {
    el_insertstr(editor_.get(), "\t");
    return CC_REFRESH;
  }
  const std::vector<std::string> completions = completer_(line);
  if (completions.empty()) return CC_REFRESH_BEEP;
  std::string shared = completions.front();
  for (const std::string& other : completions) shared.resize(shared_length(shared, other));
  const std::string_view typed = typed_part(line, shared);
  if (completions.size() > 1 && typed.size() == shared.size()) {
    list_completions(completions);
    return CC_REDISPLAY;
  }
  el_deletestr(editor_.get(), std::ranges::count_if(typed, std::not_fn(is_continuation_byte)));
  el_insertstr(editor_.get(), shared.c_str());
  return CC_REFRESH;
}

}  // namespace serac::cli
