"""Fresh tasks and tests, right by construction."""
