# Clang, for libFuzzer and the sanitizers. Libraries and headers are those of environment.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22.1
  - compiler-rt=22.1
  - llvm-tools=22.1 # to name the functions in a report
