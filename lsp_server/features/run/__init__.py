"""The `run` tool: a command's output, made to fit a transcript."""
