"""The records that the shim keeps of a site's jobs: reading them, and summing them up."""
