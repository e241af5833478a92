"""What a commit's authors said of it, less all that would lead an arm to the commit itself."""

import re
from pathlib import Path

from fairtrial.sandbox.git import git

_MOST_COMMITS = 20
_MERGING = re.compile(
    r"(?i)\A(?:Merged? (?:pull request|PR|branch|remote|tag|in|commit|\S+ into)\b|Auto merge of).*"
)
_TRAILER = re.compile(
    r"(?im)^[ \t]*(?:(?:[\w-]+-(?:by|id|on|to|url|revision)|cc|link|refs?|source-link):.*"
    r"|\(cherry picked from .*|See merge request .*|This reverts commit .*|-{5,}"
    r"|.{0,3}Generated with \[.*)$"
)
_FORGE = r"pulls?|pull-requests|issues|merge_requests|commits?|compare|discussions|advisories|\+"
_LINK = (
    rf"https?://\S*?(?:/(?:{_FORGE})/|/(?:blob|tree)/[0-9a-f]{{7}}|\.(?:patch|diff)\b)"
    r"[^\s)>]*(?<![.,])"
)
_NUMBER = r"(?<![\w&`'\"/])(?:(?:[\w.-]+/[\w.-]+)?[#!]|(?i:gh)-)\d+\b"
_HASH = r"(?<![\w#`'\"/=.-])(?=[a-f]*\d)(?=\d*[a-f])(?:[0-9a-f]{7,12}|[0-9a-f]{40,64})(?![\w-])"
_ONE = rf"(?:\[[^\]\n]*\]\({_LINK}\)|<?{_LINK}>?|{_NUMBER}|{_HASH})"
_LEAD = (
    r"(?i:\b(?:fix(?:e[sd])?|clos(?:e[sd]?|ing)|resolve[sd]?|refs?|see|for|in|by|from"
    r"|issue|PR|commit|(?:similar|related|follow-up) to|part of):? )"
)
_SEVERAL = rf"{_LEAD}{{0,3}}{_ONE}(?:(?:,| and)? {_LEAD}{{0,2}}{_ONE})*"
_REFERENCES = re.compile(
    rf"(?m)^[ \t*-]*{_SEVERAL}\.?[ \t]*$| ?[(\[]{_SEVERAL}[)\]]|(?<=\S),? {_SEVERAL}|{_ONE}:? ?"
)


def message_of(repo: Path, commit: str) -> str:
    """For a merge, what its author added to the usual line, then the branch's own messages."""
    parents, _, own = git(repo, *_log("%P%n%B"), "-1", commit, "--").partition("\n")
    if " " not in parents:
        return cleaned(_MERGING.sub("", own)) or cleaned(own)
    branch = git(repo, *_log("%B%x00"), "--no-merges", "--reverse", f"{commit}^..{commit}", "--")
    said = [cleaned(text) for text in (_MERGING.sub("", own), *branch.split("\0")[:_MOST_COMMITS])]
    paragraphs = (part for text in said for part in text.split("\n\n") if part)
    return "\n\n".join(dict.fromkeys(paragraphs))


def _log(form: str) -> list[str]:
    return ["log", "--no-show-signature", "--encoding=UTF-8", f"--format={form}"]


def cleaned(message: str) -> str:
    """Less trailers, hashes, and the numbers of and links to issues and pull requests."""
    text = message.encode("utf-8", "replace").decode().replace("\r\n", "\n")
    text = _REFERENCES.sub("", _TRAILER.sub("", text))
    text = re.sub(r"(?m)^(?:\* )?(?:fixup|squash)! .*|[ \t]+$", "", text)
    return re.sub(r"\n{3,}", "\n\n", text).strip()
