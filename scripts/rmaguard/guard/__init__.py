"""The libraries and settings that `run` and `env` give a job."""
