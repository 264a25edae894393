"""Starts real object stores, catalogs and engines on loopback, for tests and benchmarks.

Each `start_` function is a context manager that yields a service once it is ready, and afterwards
kills it and removes its data. They need the environment of `./dev test services` or `./dev bench`.
"""
