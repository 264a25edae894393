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
find_package(OpenSSL REQUIRED)
find_package(yaml-cpp REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)
find_library(CURL_LIBRARY curl REQUIRED)
find_library(EXPAT_LIBRARY expat REQUIRED)
find_library(AWS_LIBRARY aws-cpp-sdk-core REQUIRED)
find_library(AWS_RUNTIME_LIBRARY aws-crt-cpp REQUIRED)
find_library(AZURE_LIBRARY azure-core REQUIRED)
find_library(AZURE_IDENTITY_LIBRARY azure-identity REQUIRED)
find_library(POSTGRES_LIBRARY pq REQUIRED)
find_library(KAFKA_LIBRARY rdkafka REQUIRED)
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
  OpenSSL::SSL
  yaml-cpp::yaml-cpp
  ${LZ4_LIBRARY}
  ${CURL_LIBRARY}
  ${EXPAT_LIBRARY}
  ${AWS_LIBRARY}
  ${AWS_RUNTIME_LIBRARY}
  ${AZURE_LIBRARY}
  ${AZURE_IDENTITY_LIBRARY}
  ${POSTGRES_LIBRARY}
  ${ORC_LIBRARY}
  ${SQLITE_LIBRARY})

add_library(serac_duckdb INTERFACE)
target_include_directories(serac_duckdb SYSTEM INTERFACE ${DUCKDB_HEADERS})
target_link_libraries(serac_duckdb INTERFACE ${DUCKDB_LIBRARY})
