# What building Serac needs. Linters, Java and the peers are in tools/environment.yml.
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
  - libduckdb=1.5.1 # its headers are pinned in tools/duckdb-source.txt
  - simdjson=4.6
  - croaring=4.7
  - libdeflate=1.25
  - zstd=1.5.7
  - snappy=1.2
  - libsqlite=3.54
  - cli11=2.7
  - libedit=3.1
  - gtest=1.18
