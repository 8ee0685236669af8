"""The known defects and the mends, as typed records."""
