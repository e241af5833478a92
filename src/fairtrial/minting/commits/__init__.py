"""Tasks from the commits of a repo."""
