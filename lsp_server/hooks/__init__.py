"""`hashline hook`: the promise for an agent that uses its client's own tools."""
