"""Logging what other programs write: a client's own edit tools, and shell commands."""
