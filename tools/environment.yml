# Linters, and what runs the other Iceberg implementations in tests and benchmarks.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1
  - clang-22=22.1 # for the built-in headers, which clang-tidy needs
  - python=3.12
  - pip=26
  - openjdk=21
  - maven=3.9
