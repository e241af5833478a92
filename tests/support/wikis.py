"""A small wiki that lints clean."""

HEAD = "---\ntype: entity\nupdated: 2026-08-25\nsources: []\n---\n"
QUEEN, HIVE = "bees/entities/queen.md", "bees/entities/hive.md"
QUEEN_TEXT = (
    "She lays up to two thousand eggs a day in spring, and the workers replace her once her scent "
    "grows weak. A marked one is easier to find in the [[hive]].\n"
)
CLEAN = {
    "index.md": "- [[queen]]\n- [[hive]]\n",
    "log.md": "# Log\n\n## [2026-08-25] ingest | [bees] Spring notes\n",
    QUEEN: HEAD + QUEEN_TEXT,
    HIVE: HEAD
    + "## Brood box\nTen frames of cedar stand on a mesh floor, home to the [[queen]].\n",
}
