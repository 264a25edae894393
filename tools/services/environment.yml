# The servers that tests/services starts, and what installs those that conda-forge lacks.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - minio-server=2025.01.20
  - postgresql=18
  - trino-server=434 # brings the Java 17 that it runs on
  - nodejs=24
  - go-nocgo=1.26
  - python=3.12
  - pip=26
