"""Frozen types, the four extension Protocols and the outcome table. Nothing here does I/O."""
