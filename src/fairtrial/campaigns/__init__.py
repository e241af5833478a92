"""A repo matrix taken cell by cell, and what follows one: tickets and the archive."""
