#pragma once

#include <functional>
#include <map>
#include <string>

namespace serac {

using Properties = std::map<std::string, std::string, std::less<>>;

}  // namespace serac
