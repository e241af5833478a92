"""One folder that keeps every attempt, grade and run."""

from fairtrial.store.store import Store, StoredAttempt

__all__ = ["Store", "StoredAttempt"]
