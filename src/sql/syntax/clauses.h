#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/lexer.h"
#include "serac/properties.h"

// Pieces that several of Iceberg's statements share.

namespace serac::sql {

/// A dotted name as it was written.
using Name = std::vector<std::string>;

bool is_name(const Token& token);
/// For a keyword that could be the name itself: it is one only if another name follows.
bool accept_before_name(Tokens& tokens, std::string_view keyword);

std::string property_key(Tokens& tokens);
/// Throws if the key is there already.
void add_property(Properties& properties, const std::string& key, std::string value);
/// ('key' = 'value', ...)
void property_list(Tokens& tokens, Properties& properties);
/// ('key', ...)
std::vector<std::string> property_keys(Tokens& tokens);

/// All the rest of `text`, which `tokens` were made of.
std::string remaining_query(Tokens& tokens, std::string_view text);
/// The text up to the end or, outside the parentheses that it opens, to ")" or `stop`.
std::string balanced_text(Tokens& tokens, std::string_view what, std::string_view stop = ")");
/// Throws where PRIMARY KEY or the like is next.
void refuse_constraint(const Tokens& tokens);

}  // namespace serac::sql
