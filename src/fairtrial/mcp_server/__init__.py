"""The MCP server: a thin door to `fairtrial.api`, for an agent that drives an evaluation."""
