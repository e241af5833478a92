"""The text of the skills that a run's arms had, so that two versions can be compared later.

It is kept in memos, once for each version. Runs of earlier releases kept none.
"""

from collections.abc import Mapping

from fairtrial.core.files import File, Files, saved_text
from fairtrial.core.keys import digest, key_of
from fairtrial.core.run import Run
from fairtrial.store.store import Store

PREFIX = "skill text:"
"""Of each of these memos' keys. Unlike others, they cannot be worked out again."""
_MOST_BYTES = 1_000_000


def keep_skills(store: Store, run: Run, arm: str, skills: Mapping[str, Files]) -> None:
    """`skills` has the files of each, by its name."""
    versions = {name: key_of(files) for name, files in skills.items()}
    for name, version in versions.items():
        if store.memo(PREFIX + version) is None:
            texts = {path: _text(file) for path, file in skills[name].items()}
            store.keep_memo(PREFIX + version, store.masker.masked(texts))
    store.keep_memo(_key(run, arm), versions)


def kept_skills(store: Store, run: Run, arm: str) -> dict[str, dict[str, str]] | None:
    """By each skill's name and then by path. None if the arm had skills that were not kept."""
    if (versions := store.memo(_key(run, arm))) is not None:
        texts = {name: store.memo(PREFIX + version) for name, version in versions.items()}
        return None if None in texts.values() else texts
    if not run.plan.arms[arm].skills:
        return {}
    source = store.regraded_by(run)
    return kept_skills(store, source, arm) if source and arm in source.plan.arms else None


def _key(run: Run, arm: str) -> str:
    """By version where there is one, so that an old run gains the text from a later one."""
    info = run.plan.arms[arm]
    known_by = info.skill_version or (run.number, run.started, arm)
    return f"{PREFIX}of {key_of(known_by, info.skills)}"


def _text(file: File) -> str:
    if len(file.data) <= _MOST_BYTES and "\0" not in (text := saved_text(file.data).text):
        return text
    return f"({len(file.data):,} bytes, not kept as text; SHA-256 {digest(file.data)[:16]})"
