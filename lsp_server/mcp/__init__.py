"""The MCP frontend: the tools, served over standard input and output."""
