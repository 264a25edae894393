#include "cli/completions.h"

#include <format>
#include <ranges>

namespace serac::cli {
namespace {

using Commands = std::vector<CommandOutline>;

std::string spaced(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : " ") + word;
  return text;
}

std::vector<std::string> subcommand_names(const Commands& commands) {
  std::vector<std::string> names;
  for (const CommandOutline& command : commands | std::views::drop(1))
    names.push_back(command.name);
  return names;
}

/// For use between single quotes, which all three shells take this way. A backslash goes before
/// each of `special`.
std::string for_quotes(std::string_view text, std::string_view special = "") {
  std::string escaped;
  for (const char byte : text) {
    if (special.contains(byte)) escaped += '\\';
    escaped += byte == '\'' ? std::string("'\\''") : std::string(1, byte);
  }
  return escaped;
}

std::string bash_script(const Commands& commands) {
  std::string values;
  std::string flags;
  for (const CommandOutline& command : commands) {
    std::vector<std::string> words;
    if (command.name.empty()) words = subcommand_names(commands);
    for (const FlagOutline& flag : command.flags) {
      for (const std::string& name : flag.names) {
        words.push_back(name);
        if (!flag.takes_value) continue;
        values +=
            std::format("    '{} {}') words='{}' ;;\n", command.name, name, spaced(flag.choices));
      }
    }
    flags += std::format("    '{} '*) words='{}' ;;\n", command.name, spaced(words));
  }
  return std::format(R"(_serac() {{
  local word command= words= current=${{COMP_WORDS[COMP_CWORD]}}
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    [[ -z $command && " {} " == *" $word "* ]] && command=$word
  done
  case "$command ${{COMP_WORDS[COMP_CWORD-1]}}" in
{}{}  esac
  [[ -n $command && -z $current && $words == -* ]] && words=
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _serac serac
)",
                     spaced(subcommand_names(commands)), values, flags);
}

std::string zsh_arguments(const CommandOutline& command) {
  std::string text = "_arguments";
  for (const FlagOutline& flag : command.flags) {
    const std::string value =
        flag.choices.empty() ? ":value:_files" : std::format(":value:({})", spaced(flag.choices));
    for (const std::string& name : flag.names) {
      text += std::format(" \\\n      '*{}{}[{}]{}'", name,
                          flag.takes_value && name.starts_with("--") ? "=" : "",
                          for_quotes(flag.help, "[]\\"), flag.takes_value ? value : "");
    }
  }
  return text;
}

std::string zsh_script(const Commands& commands) {
  std::string names;
  std::string cases;
  for (const CommandOutline& command : commands | std::views::drop(1)) {
    names += std::format("  '{}:{}'\n", command.name, for_quotes(command.summary));
    cases += std::format("    {}) {} '*:file:_files' ;;\n", command.name, zsh_arguments(command));
  }
  return std::format(R"(#compdef serac
local state line
local -a subcommands=(
{})
{} '1:command:->command' '*::argument:->arguments'
if [[ $state == command ]]; then
  _describe command subcommands
elif [[ $state == arguments ]]; then
  case $words[1] in
{}  esac
fi
)",
                     names, zsh_arguments(commands.front()), cases);
}

std::string fish_script(const Commands& commands) {
  const std::string at_start =
      "not __fish_seen_subcommand_from " + spaced(subcommand_names(commands));
  std::string text;
  for (const CommandOutline& command : commands) {
    const bool is_program = command.name.empty();
    if (!is_program) {
      text += std::format("complete -c serac -n '{}' -f -a {} -d '{}'\n", at_start, command.name,
                          for_quotes(command.summary, "\\"));
    }
    for (const FlagOutline& flag : command.flags) {
      text += std::format("complete -c serac -n '{}' -d '{}'",
                          is_program ? at_start : "__fish_seen_subcommand_from " + command.name,
                          for_quotes(flag.help, "\\"));
      for (const std::string& name : flag.names) {
        text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      }
      if (!flag.choices.empty()) text += std::format(" -f -a '{}'", spaced(flag.choices));
      text += flag.takes_value ? " -r\n" : "\n";
    }
  }
  return text;
}

}  // namespace

std::string completion_script(std::string_view shell, const Commands& commands) {
  if (shell == "bash") return bash_script(commands);
  return shell == "zsh" ? zsh_script(commands) : fish_script(commands);
}

}  // namespace serac::cli
