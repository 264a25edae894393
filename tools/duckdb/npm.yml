# Only for fetching DuckDB's library, and removed afterwards.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nodejs=24
