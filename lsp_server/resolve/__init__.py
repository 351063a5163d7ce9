"""From an anchor, and the version that its author saw, to the current path and lines."""
