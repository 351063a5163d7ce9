"""The world outside the store: paths, globs, files, editors, git and settings."""
