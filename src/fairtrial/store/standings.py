"""What a skill family's races and composites scored."""

import json
from typing import Any

from fairtrial.store.database import Database


class Standings:
    """The part of `Store` that holds them."""

    _db: Database

    def add_standing(self, suite: str, kind: str, result: object) -> None:
        with self._db.transaction():
            # Made on first use, so that a store without it needs no new format.
            self._db.change(
                "CREATE TABLE IF NOT EXISTS standings (suite TEXT, kind TEXT, result TEXT)"
            )
            self._db.change(
                "INSERT INTO standings VALUES (?, ?, ?)", suite, kind, json.dumps(result)
            )

    def standings(self, suite: str, kind: str) -> list[Any]:
        """Oldest first, each as its command printed it in JSON."""
        if not self._db.query("SELECT 1 FROM sqlite_master WHERE name = 'standings'"):
            return []
        select = "SELECT result FROM standings WHERE suite = ? AND kind = ? ORDER BY rowid"
        return [json.loads(result) for (result,) in self._db.query(select, suite, kind)]
