cmake_minimum_required(VERSION 3.29)
project(serac VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(SERAC_WARNINGS_AS_ERRORS "Treat compiler warnings in the source as errors" ON)

include(cmake/batches.cmake)
include(cmake/dependencies.cmake)

# serac_sources(TARGET FOLDER...): compiles every file in those folders into the target.
function(serac_sources target)
  list(TRANSFORM ARGN APPEND "/*.cpp")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${sources})
  serac_batches(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${SERAC_WARNINGS_AS_ERRORS})
endfunction()

add_library(serac STATIC)
serac_sources(serac
  src/base src/net src/spec src/variant src/spatial src/expr src/storage src/avro src/crypto
  src/manifest src/datafile src/catalog src/scan src/write src/keys src/commit src/modify
  src/changelog src/maintain
  src/migrate src/table src/server src/text src/kafka src/ingest src/follow)
target_include_directories(serac PUBLIC include)
target_link_libraries(serac PRIVATE serac_dependencies)
set_source_files_properties(src/base/version.cpp
  PROPERTIES COMPILE_DEFINITIONS SERAC_VERSION="${PROJECT_VERSION}")

add_library(serac_sql STATIC)
serac_sources(serac_sql src/sql)
target_link_libraries(serac_sql PUBLIC serac PRIVATE serac_dependencies serac_duckdb)

add_executable(serac_program)
serac_sources(serac_program src/cli)
target_link_libraries(serac_program PRIVATE serac_sql CLI11::CLI11 ${EDIT_LIBRARY})
set_target_properties(serac_program PROPERTIES OUTPUT_NAME serac)

# serac_programs(GROUP FOLDER PREFIX): one program for each C++ file in the folder.
function(serac_programs group folder prefix)
  add_custom_target(${group} ALL)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  foreach(source ${sources})
    cmake_path(GET source STEM name)
    add_executable(${prefix}_${name} ${source})
    target_link_libraries(${prefix}_${name} PRIVATE serac_sql ${ARGN})
    add_dependencies(${group} ${prefix}_${name})
  endforeach()
endfunction()

serac_programs(examples examples example Arrow::arrow_shared)
serac_programs(benchmarks bench bench Arrow::arrow_shared)

enable_testing()
add_subdirectory(tests)
