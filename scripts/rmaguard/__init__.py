"""Finds and mends the one-sided, shared-memory and shutdown defects of an MPI installation."""

VERSION = "0.2.0"
