"""A report is a pure function of the store. Every format draws the same report object."""
