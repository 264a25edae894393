# Without libFuzzer the targets are only compiled, so that they keep up with the library.
add_library(fuzz_targets OBJECT)
serac_sources(fuzz_targets ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(fuzz_targets PRIVATE .)
target_link_libraries(fuzz_targets PRIVATE serac serac_dependencies)
if(NOT SERAC_FUZZ)
  target_compile_options(fuzz_targets PRIVATE -O0)
  return()
endif()

target_compile_options(fuzz_targets PRIVATE -fsanitize=fuzzer-no-link)

# The targets share one program. The wrapped functions are in support/.
add_executable(fuzzer EXCLUDE_FROM_ALL)
target_link_libraries(fuzzer PRIVATE fuzz_targets serac_sql serac_streams serac_server)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer LINKER:--wrap=access
  LINKER:--wrap=_ZN5serac10rethrow_inESt17basic_string_viewIcSt11char_traitsIcEES3_NS_9ErrorKindE
  LINKER:--wrap=_ZN5serac6server15current_refusalEv)
