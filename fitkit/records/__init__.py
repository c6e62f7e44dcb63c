"""Everything that is saved or drawn, as typed records that are checked when they are read from disk."""
