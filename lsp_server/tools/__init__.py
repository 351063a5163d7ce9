"""One short file for each tool, and the registry that the frontends read."""
