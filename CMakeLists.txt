cmake_minimum_required(VERSION 3.29)
project(serac VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(SERAC_WARNINGS_AS_ERRORS "Treat compiler warnings in the source as errors" OFF)
option(SERAC_DEVELOP "Build the tests, examples, benchmarks and Python module" OFF)
option(SERAC_FUZZ "Instrument the libraries for libFuzzer, and link the fuzz targets" OFF)

include(cmake/batches.cmake)
include(cmake/dependencies.cmake)

# serac_sources(TARGET FOLDER...): compiles every file in those folders into the target.
function(serac_sources target)
  list(TRANSFORM ARGN APPEND "/*.cpp")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${sources})
  serac_batches(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${SERAC_WARNINGS_AS_ERRORS})
endfunction()

# serac_library(TARGET NAME FOLDER...): a library that other projects link as serac::NAME. It is
# built only if something links it.
function(serac_library target name)
  add_library(${target} STATIC EXCLUDE_FROM_ALL)
  add_library(serac::${name} ALIAS ${target})
  serac_sources(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE serac_dependencies)
  if(SERAC_FUZZ)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endif()
endfunction()

serac_library(serac serac
  src/base src/net src/spec src/variant src/spatial src/expr src/storage src/avro src/crypto
  src/manifest src/datafile src/catalog src/scan src/write src/tasks src/keys src/commit
  src/modify src/changelog src/maintain src/migrate src/table src/text)
target_include_directories(serac PUBLIC include)
target_compile_features(serac PUBLIC cxx_std_20)
set_source_files_properties(src/base/version.cpp
  PROPERTIES COMPILE_DEFINITIONS SERAC_VERSION="${PROJECT_VERSION}")

serac_library(serac_server server src/server)
target_link_libraries(serac_server PUBLIC serac)

serac_library(serac_streams streams src/kafka src/ingest src/follow)
target_link_libraries(serac_streams PUBLIC serac PRIVATE serac_server ${KAFKA_LIBRARY})

serac_library(serac_sql sql src/sql)
target_link_libraries(serac_sql PUBLIC serac PRIVATE serac_duckdb)

add_executable(serac_program)
serac_sources(serac_program src/cli)
target_link_libraries(serac_program
  PRIVATE serac_sql serac_server serac_streams CLI11::CLI11 ${EDIT_LIBRARY})
set_target_properties(serac_program PROPERTIES OUTPUT_NAME serac)

include(cmake/packages.cmake)
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  serac_install()
else()
  set_target_properties(serac_program PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(SKBUILD OR SERAC_DEVELOP)
  add_subdirectory(python)
endif()

if(NOT SERAC_DEVELOP)
  return()
endif()

# serac_programs(GROUP FOLDER PREFIX): one program for each C++ file in the folder.
function(serac_programs group folder prefix)
  add_custom_target(${group} ALL)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  foreach(source ${sources})
    cmake_path(GET source STEM name)
    add_executable(${prefix}_${name} ${source})
    target_link_libraries(${prefix}_${name} PRIVATE serac_sql serac_streams Arrow::arrow_shared)
    add_dependencies(${group} ${prefix}_${name})
  endforeach()
endfunction()

serac_programs(examples examples example)
serac_programs(benchmarks bench bench)
target_include_directories(bench_invent_files PRIVATE src)
target_link_libraries(bench_inflate_manifests PRIVATE libdeflate::libdeflate_shared)

add_subdirectory(fuzz)

enable_testing()
add_subdirectory(tests)
