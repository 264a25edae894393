#pragma once

#include <gmock/gmock.h>

#include <string>

#include "serac/error.h"

namespace serac::test {

/// Matches a function that throws an Error of this kind, with `text` in its message.
inline auto fails(ErrorKind kind, const std::string& text) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::kind, kind),
                     testing::Property(&Error::what, testing::HasSubstr(text))));
}

}  // namespace serac::test

#define EXPECT_FAILS(statement, kind, text) \
  EXPECT_THAT([&] { statement; }, ::serac::test::fails(::serac::ErrorKind::kind, text))
