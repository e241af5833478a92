"""Plans a run, dispatches what the store lacks, and keeps within the limits."""
