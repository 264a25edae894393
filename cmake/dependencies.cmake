find_package(Threads REQUIRED)
find_package(Arrow REQUIRED)
find_package(ArrowCompute REQUIRED)
find_package(Parquet REQUIRED)
find_package(simdjson REQUIRED)
find_package(roaring REQUIRED)
find_package(libdeflate REQUIRED)
find_package(zstd REQUIRED)
find_package(Snappy REQUIRED)
find_package(CLI11 REQUIRED)
find_library(SQLITE_LIBRARY sqlite3 REQUIRED)
find_library(ORC_LIBRARY orc REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)
find_library(DUCKDB_LIBRARY duckdb REQUIRED)
find_path(DUCKDB_HEADERS duckdb.hpp PATH_SUFFIXES duckdb-source REQUIRED)

add_library(serac_dependencies INTERFACE)
target_link_libraries(serac_dependencies INTERFACE
  Threads::Threads
  Arrow::arrow_shared
  ArrowCompute::arrow_compute_shared
  Parquet::parquet_shared
  simdjson::simdjson
  roaring::roaring
  libdeflate::libdeflate_shared
  zstd::libzstd_shared
  Snappy::snappy
  ${ORC_LIBRARY}
  ${SQLITE_LIBRARY})

add_library(serac_duckdb INTERFACE)
target_include_directories(serac_duckdb SYSTEM INTERFACE ${DUCKDB_HEADERS})
target_link_libraries(serac_duckdb INTERFACE ${DUCKDB_LIBRARY})
