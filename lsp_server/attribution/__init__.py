"""Who wrote which lines, and where those are now. Nothing here changes a file."""
