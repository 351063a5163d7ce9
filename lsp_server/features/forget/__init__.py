"""The `forget` command: erasing what the caches and histories hold of some files."""
