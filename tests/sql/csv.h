#pragma once

#include <sstream>
#include <string>

#include "serac/session.h"

namespace serac {

inline std::string csv(Session& session, const std::string& sql) {
  std::ostringstream out;
  session.run(sql, out, OutputFormat::Csv);
  return out.str();
}

}  // namespace serac
