"""The named rules behind `quality` and `template`, one file per language."""
