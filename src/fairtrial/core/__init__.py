"""Frozen types, the four extension Protocols, and small functions that every layer shares."""
