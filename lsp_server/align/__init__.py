"""`align(old, new)` gives a `Mapping`, the only judge of whether two lines are the same."""
