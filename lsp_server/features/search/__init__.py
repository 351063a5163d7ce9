"""The `grep` and `ast_search` tools."""
