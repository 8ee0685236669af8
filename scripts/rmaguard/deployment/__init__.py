"""A site's prefix: the libraries and the module of each MPI, the policy, and the folder of records."""
