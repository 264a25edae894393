# What building Serac needs, but for DuckDB, which tools/duckdb/ pins.
# Linters, Java and the peers are in tools/environment.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=14.4
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - mold=2.40
  - python=3.12
  - pip=26
  - libarrow=25.0.0=*cpu
  - libarrow-compute=25.0.0
  - libparquet=25.0.0
  - orc=2.3
  - simdjson=4.6
  - croaring=4.7
  - libdeflate=1.25
  - zstd=1.5.7
  - snappy=1.2
  - lz4-c=1.10
  - libsqlite=3.54
  - libpq=18
  - librdkafka=2
  - libcurl=8
  - openssl=3
  - expat=2
  - yaml-cpp=0.8
  - aws-sdk-cpp # these two find credentials, at the versions that Arrow loads
  - azure-identity-cpp
  - cli11=2.7
  - libedit=3.1
  - gtest=1.18
  - nanobind=2.12 # these three make the packages
  - scikit-build-core=1.1
  - patchelf=0.19
