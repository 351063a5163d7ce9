"""The promise for an agent that uses its client's own tools: what is checked, recorded and told."""
