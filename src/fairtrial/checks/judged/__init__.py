"""Checks that put a question to the suite's judge."""
