"""From an attempt and a task's checks to grades and an outcome."""
