"""Everything that knows a signature pad's bytes."""
