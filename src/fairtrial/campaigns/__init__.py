"""What follows a repo matrix: analyses, tickets and the archive."""
