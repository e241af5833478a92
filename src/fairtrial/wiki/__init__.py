"""Reads and lints a Markdown wiki. Standard library only: a copy runs in each arm's sandbox."""
