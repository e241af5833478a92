"""Finding a fragment's tokens among those of some code."""

import re
from collections.abc import Sequence

from fairtrial.languages.reading import tokens
from fairtrial.languages.reading.tokens import Token


def holds(code: Sequence[Token], fragment: str, language: str, ignore_case: bool = False) -> bool:
    wanted = tokens.of_fragment(fragment.casefold() if ignore_case else fragment, language)
    if not wanted or wanted[0].text == ";" or fragment.strip() in ('"', "'", "`"):
        return False
    if ignore_case:
        code = [Token(each.text.casefold(), each.kind, each.gap) for each in code]
    ending = fragment[len(fragment.rstrip()) :]
    # `Repo.get` may go on as `Repo.get_by`, as in any search for text; `if ` may not.
    may_go_on = wanted[-1].kind == "open string" or (wanted[-1].kind == "word" and not ending)
    for start in range(len(code)):
        if wanted[0].kind == "number" and start and code[start - 1].text in ("-", "."):
            continue
        end = _end_of_match(code, start, wanted, language, may_go_on)
        if end is not None and ("\n" not in ending or end == len(code) or "\n" in code[end].gap):
            return True
    return False


def _end_of_match(
    code: Sequence[Token], at: int, wanted: Sequence[Token], language: str, may_go_on: bool
) -> int | None:
    optional: list[bool] = []  # for each open parenthesis, whether the fragment leaves it out
    for index, want in enumerate(wanted):
        while index and at < len(code) and code[at].text != want.text:
            text = code[at].text
            if language == "elixir" and text == "(" and want.gap and code[at - 1].kind == "word":
                optional.append(True)
            elif text == ")" and optional and optional[-1]:
                optional.pop()
            elif text != ";" or not ("\n" in want.gap or want.text == "}"):
                break
            at += 1
        have = code[at] if at < len(code) else Token("", "mark", "\n")
        if want.text == ";" != have.text and _ends_statement(have, language):
            continue
        goes_on = may_go_on and index == len(wanted) - 1 and have.text.startswith(want.text)
        if have.text != want.text and not goes_on:
            return None
        descends = (
            language == "css" and index and want.text in ".#[" and code[at - 1].kind == "word"
        )
        if descends and bool(want.gap) != bool(have.gap):  # `a .b` is not `a.b`
            return None
        if want.text == "(":
            optional.append(False)
        elif want.text == ")" and optional:
            optional.pop()
        at += 1
    return at


def _ends_statement(following: Token, language: str) -> bool:
    new_line = "\n" in following.gap and not re.match(r"[-+*/.?:&|]", following.text)
    return following.text == "}" or (language == "javascript" and new_line)
