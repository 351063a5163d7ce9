"""`hashline setup`: registering the MCP server and the hooks with an agent client."""
