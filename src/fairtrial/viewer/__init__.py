"""The door for a browser: `fairtrial view`."""
