"""Work on skills: races between variants, composites, edits and ablations."""
