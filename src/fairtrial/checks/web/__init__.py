"""Reading and comparing HTML and CSS, as plain functions."""
