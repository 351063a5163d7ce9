"""What the text of a shell command says that it reads and writes, without running it."""
