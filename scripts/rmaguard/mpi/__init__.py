"""An MPI installation: its release, its family, its launcher, and what is built for it."""
