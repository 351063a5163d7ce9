"""Child processes: commands that users run, and workers that may crash or hang."""
