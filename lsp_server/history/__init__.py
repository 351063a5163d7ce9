"""What follows from the log: where lines are, who wrote them, and what takes them back.

Nothing here changes a file.
"""
