"""The sections of the report for a terminal, which `text_format` puts in order."""
