"""Where work happens: starting files, clones, scaffolds with their services, and images."""
