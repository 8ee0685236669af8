"""The results of a check, as they are stored, compared and counted."""
