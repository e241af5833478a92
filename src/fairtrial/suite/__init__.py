"""From suite files to tasks and arms."""
