"""Tests the checks themselves."""
