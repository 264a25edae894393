// What libFuzzer calls. $SERAC_FUZZ_TARGET chooses the target.

#include <cstdint>
#include <cstdlib>
#include <map>

#include "support/checks.h"
#include "targets.h"

namespace serac::fuzz {
namespace {

using Target = void (*)(std::string_view);

void avro_or_hive_file(std::string_view input) {
  input.starts_with("Obj") ? avro_file(input) : hive_file(input);
}

void manifest_or_puffin_file(std::string_view input) {
  if (input.starts_with("AGS1")) return encrypted_stream(input);
  input.starts_with("Obj") ? manifest_file(input) : puffin_file(input);
}

Target chosen_target() {
  const std::map<std::string_view, Target> targets{{"manifest", manifest_or_puffin_file},
                                                   {"metadata", metadata_file},
                                                   {"parquet", parquet_file},
                                                   {"records", records},
                                                   {"rest", rest_requests},
                                                   {"rows", avro_or_hive_file},
                                                   {"sql", sql_text},
                                                   {"values", values}};
  const char* name = std::getenv("SERAC_FUZZ_TARGET");
  require(name != nullptr && targets.contains(name), "SERAC_FUZZ_TARGET names a target");
  return targets.at(name);
}

}  // namespace
}  // namespace serac::fuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto target = serac::fuzz::chosen_target();
  serac::fuzz::attempt([&] { target({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
