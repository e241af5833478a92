"""Changes to given CSS: find the rules that a clause means, and change only those."""

import re

from .clauses import IDLE, REMOVE, Ask, Unclear, tokens, without
from .declarations import Change, pairs
from .page import noun

_RULE = re.compile(r"(?:/\*.*?\*/|\s)*([^{};]+?)\s*\{([^{}]*)\}", re.S)
_IDLE = IDLE | {"rule", "class", "id", "selector", "style", "styles", "all", "every", "both"}
_HOVER = r"(?i):?\b(?:(?:when|while) (?:\w+ ){0,2})?(?:hover\w*|mouse.?over)(?: over)?"


class Sheet:
    def __init__(self, words: str, code: str) -> None:
        self.ask, self.code = Ask(words, code), code
        self.last: list[str] = []  # The selectors that "it" means.

    def _rules(self) -> dict[str, re.Match[str]]:
        found = list(_RULE.finditer(self.code))
        rules = {rule[1]: rule for rule in found}
        if len(rules) < len(found):
            raise Unclear  # Which of two rules for one selector is meant?
        return rules

    def act(self, clause: str) -> None:
        if self._rename(clause) or self._delete(clause):
            return
        # "White text on a navy background" is two changes.
        halves = re.split(r"(?i) (?:on|with) (?=(?:an? )?\S+ (?:background|text|border))", clause)
        for change in [Change(self.ask, half) for half in halves]:
            self._apply(change)

    def _rename(self, clause: str) -> bool:
        found = re.search(
            r"(?i)\b(?:rename|change)(?: the)?(?: class| id| selector)?(?: name)?(?: from)? "
            r"(?:(\S+) )??(?:class |id |selector )?to ([.#]?[a-z][\w-]*|§\d+)",
            clause,
        )
        if not found or not re.search(
            r"(?i)rename|selector|class (?:name|\S+ to|to)|to \.", clause
        ):
            return False
        old, new = self.ask.value(found[1] or ""), self.ask.value(found[2])
        rules = self._rules()
        names = {name for each in rules for name in re.findall(r"[.#]?[\w-]+", each)}
        meant = [name for name in names if old in ("", name, name[1:])]
        if len(meant) != 1 or set(tokens(without(clause, found))) - _IDLE:
            return False
        if new[:1] not in ".#" and "selector" not in clause:
            new = re.sub(r"[\w-]+", "", meant[0]) + new
        for rule in reversed(rules.values()):
            renamed = re.sub(rf"{re.escape(meant[0])}(?![\w-])", lambda _: new, rule[1])
            self.code = self.code[: rule.start(1)] + renamed + self.code[rule.end(1) :]
        return True

    def _delete(self, clause: str) -> bool:
        found = re.search(rf"(?i){REMOVE} the (\S+) rule$", clause)
        if not found or not (rule := self._rules().get(found[1])):
            return False
        self.code = self.code[: rule.start(1)] + self.code[rule.end() :].lstrip()
        return True

    def _apply(self, change: Change) -> None:
        rest, hovering = re.subn(_HOVER, "", change.rest)
        selectors = self._named(rest) or self.last or self._implied(change, rest, bool(hovering))
        if hovering:
            selectors = [each.removesuffix(":hover") + ":hover" for each in selectors]
        code = self.code
        rules = self._rules()
        for each in sorted(selectors, key=lambda s: -rules[s].start() if s in rules else 0):
            rule = rules.get(each)
            if not change.suits(rule[2] if rule else "") or (
                rule and "@" in code[: rule.start()] and "@media" in code and len(rules) > 1
            ):
                raise Unclear
            if rule:
                code = code[: rule.start(2)] + change.applied(rule[2]) + code[rule.end(2) :]
            else:
                code += f"\n{each} {{ {change.applied('').strip()}; }}"
        self.code, self.last = code, selectors

    def _implied(self, change: Change, rest: str, hovering: bool) -> list[str]:
        rules = self._rules()
        found = [each for each, rule in rules.items() if change.suits(rule[2])]
        if re.search(r"(?i)\b(?:all|every|both)\b", rest):
            return found
        if hovering:
            found = list({each.removesuffix(":hover") for each in found})
        if len(found) > 1 and not re.search(r"(?i)\b(?:make|add|give)\b", rest):
            found = [each for each in found if change.wanted.keys() <= pairs(rules[each][2]).keys()]
        if len(found) != 1:
            raise Unclear
        return found

    def _named(self, rest: str) -> list[str]:
        if len(several := re.split(r"(?i)\band\b|,", rest)) > 1:
            groups = [self._named(part) for part in several]
            if any(groups) and not all(groups):
                raise Unclear
            return [selector for group in groups for selector in group]
        words = [self.ask.value(word) for word in tokens(rest) if word not in _IDLE]
        selectors = [part.strip() for each in self._rules() for part in each.split(",")]
        if not all(selectors):
            raise Unclear
        if len(selectors) == 1:
            words = [word for word in words if word != "box"]
        if not words:
            return []
        found = [each for each in selectors if all(_mentions(each, word) for word in words)]
        exact = [each for each in found if len(re.findall(r"[\w-]+", each)) <= len(words)]
        if len(found := list(dict.fromkeys(exact or found))) == 1:
            return found
        if found or len(words) > 1:
            raise Unclear
        # "The button" is a fair name for a lone `.cta`; a lone `p` is another element.
        if (
            len(selectors) == 1
            and selectors[0][0] in ".#"
            and words[0] in ("button", "heading", "div")
        ):
            return selectors
        tags = [words[0]] if words[0][0] in ".#" else noun(words[0])
        if len(tags) != 1 or any(each[0] in ".#" for each in selectors if words[0][0] not in ".#"):
            raise Unclear
        return tags


def _mentions(selector: str, word: str) -> bool:
    names = re.findall(r"[.#]?[\w-]+", selector.lower())
    bare = [name.lstrip(".#") for name in names]
    short = {"button": "btn"}.get(word.removesuffix("s"))
    return bool({word, word.removesuffix("s"), short} & {*names, *bare} or {*noun(word)} & {*names})


def modify_css(words: str, code: str) -> str:
    sheet = Sheet(words, code)
    sheet.ask.follow(sheet.act)
    return sheet.code
