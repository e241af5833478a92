"""Where an image holds copies of a skill."""

# Run in an image's root when it is unpacked, as only then may all its files be read.
INDEXING = (
    r"find . -type f -iname '*.md' -size -4096k -exec sha256sum -z {} + >../documents;"
    r" find . -type f -iname skill.md -exec grep -aHZm1 '^name:' {} + >../skills || :"
)
