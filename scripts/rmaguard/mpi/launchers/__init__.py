"""One adapter for each program that starts ranks."""
