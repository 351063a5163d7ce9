"""Structural maps of files and folders, the index that caches them, and symbol search."""
