"""The agent clients that Hashline supports. Each has an adapter and a row in `setup`'s table."""

CLIENTS = {
    "claude": "Claude Code",
    "codex": "Codex",
    "copilot": "GitHub Copilot CLI",
    "gemini": "Gemini CLI",
    "opencode": "opencode",
    "pi": "pi",
}
"""By the name of its program, which is also its name in commands and sessions."""
