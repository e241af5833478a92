"""Secrets are masked before an attempt is stored, so nothing later can show them."""

import json
from collections.abc import Iterable
from dataclasses import fields, replace
from typing import TypeVar

from fairtrial.core.attempt import Attempt, Usage
from fairtrial.core.files import File, encode

MASK = "[masked]"
_SHORTEST_SECRET = 8
"""A shorter value, such as a dummy key "x", would mask parts of honest answers."""

Record = TypeVar("Record", Attempt, Usage)


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        long = {secret.strip() for secret in secrets if len(secret.strip()) >= _SHORTEST_SECRET}
        as_json = {json.dumps(secret)[1:-1] for secret in long}
        self._secrets = sorted(long | as_json, key=len, reverse=True)

    def attempt(self, attempt: Attempt) -> Attempt:
        if not self._secrets:
            return attempt
        changes = {self.text(path): self._file(file) for path, file in attempt.changes.items()}
        return replace(self._texts(attempt), changes=changes, usage=self._texts(attempt.usage))

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return text

    def _texts(self, record: Record) -> Record:
        values = {field.name: getattr(record, field.name) for field in fields(record)}
        texts = {name: self.text(value) for name, value in values.items() if type(value) is str}
        return replace(record, **texts)  # type: ignore[arg-type]

    def _file(self, file: File | None) -> File | None:
        if file is None:
            return None
        data = file.data
        for secret in self._secrets:
            data = data.replace(encode(secret), encode(MASK))
        return File(data, file.kind)
