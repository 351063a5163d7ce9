"""Self-contained features built on the layers below. None imports another."""
