"""A rule-based tutor for beginners' web questions."""
