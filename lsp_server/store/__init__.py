"""What Hashline remembers of a workspace, in two SQLite databases: a history and a cache."""
