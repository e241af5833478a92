"""Programs that run in the sandbox around a repo's setup. They import the standard library only."""
