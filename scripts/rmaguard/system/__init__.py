"""Processes, files, the cache, the terminal and TOML. Nothing here knows about MPI."""
