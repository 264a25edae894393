"""Benchmarks of Serac beside other Iceberg implementations. See docs/benchmarks.md."""

# Before any wheel can load the system's libstdc++, which may be too old for this module.
import sqlite3  # noqa: F401
