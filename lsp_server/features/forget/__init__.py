"""The `forget` command: erasing what the cache folder holds of some files."""
