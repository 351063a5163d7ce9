"""One adapter for each client: `parse` reads its payload, and `render` writes its reply."""
