"""The command-line frontend."""
