"""Take what an ask says about the element just named: classes, attributes, words, a count."""

import re

from . import lexicon as lex
from .texts import enumeration, sentence
from .tree import ONLY, GaveUp, Node, words

_LINK = (
    r"(?:(?:attribute|attr|name|text|"
    r"value|is|are|of|=|:|set|to|as|equals?|should|be|called|named) )*"
)
_MODIFIERS = words("small large big bold italic")
_FIELDS = words("input textarea select")
_HAS_URL = words("a form img video audio source iframe")
_VALUE = r"([^\s,()]{2,}|\w|[#/])"
_PATH = r"(§\d+|\S*[/#]\S*|\S+\.\w+)"
_LEAD = (
    r"(?:(?:, |and |with |w/ |that |which |has |have |having |gets |whose |of |"
    r"his |who |its |their |the |an? "
    r"|each |all |both |also |using |: |is |plus |should |given ))*"
)
_STOP = words("""a an the and with that which it in inside then containing holding has each of
on to is id class classes followed for one its type after before plus wrapped within contains holds
at having""")
_SAYS = r"(?:says?|saying|reads?|reading|labell?ed|titled|text(?= [§:])|(?<=the )(?:text|words?))"
_NO_FIELD = rf"(?! (?:(?:{lex.TYPES}) )?(?:input|field|box|checkbox|button))"
_LISTED = words("li option th td tr a button p ul ol select")
_PHRASES = (
    (r"(?:open(?:s|ing)? )(?:up )?in (?:a )?new (?:tab|window)()", "target"),
    (rf"(?:alt|alternative|alternate)(?: text)? (?:saying |says )?{_LINK}{_VALUE}", "alt"),
    (rf"(?:(?:link|point|go|lead|post|submit|send)(?:s|es|ing|ting)? )?(?:to|at) {_PATH}", "url"),
    (rf"(?:(?:of|showing|shows|from|source|file|for|url) {_LINK})+{_PATH}", "url"),
    (r"(\S*/\S+|\S+\.\w{2,4})", "url"),
    (rf"(?:called|named) {_VALUE}", "called"),
    (rf"(required|disabled|checked|readonly|controls|autoplay|autofocus){_NO_FIELD}", "flag"),
)


class Traits:
    """A cursor over space-separated tokens, in which §N stands for the Nth quotation."""

    def __init__(self) -> None:
        self.rest = ""
        self.quotes: list[str] = []
        self.items: list[Node | str] = []
        self.next = Node("")
        self.opened = False
        self.last: Node | None = None

    def _value(self, token: str) -> str:
        return re.sub(r"§(\d+)", lambda found: self.quotes[int(found[1])], token)

    def _peek(self, pattern: str) -> re.Match[str] | None:
        return re.match(f"(?:{pattern}) ", self.rest, re.IGNORECASE)

    def _take(self, pattern: str) -> re.Match[str] | None:
        if found := self._peek(pattern):
            self.rest = self.rest[found.end() :]
        return found

    def _trait(self) -> bool:
        if found := self._take(r"([#.])([a-z][\w-]*)"):
            owner = self.next if self.opened or not self.last else self.last
            owner.set("id" if found[1] == "#" else "class", found[2])
            return True
        node = self.last
        if not node or self.opened:
            return False
        if self._content(node) or self._class_list(node) or self._wordy_attribute(node):
            return True
        if node.tag == "input" and (
            found := self._take(
                rf"{_LEAD}(?:type (?:= |is |of )?(text)|for (?:an? )?({lex.TYPES}))"
            )
        ):
            node.set("type", (found[1] or found[2]).lower())
            return True
        if self._take(
            rf"{_LEAD}(?:with|has|having) (?=[#.]\w)|{_LEAD}(?:no|without) (?:text|content)"
        ):
            return True
        if found := self._take(
            rf"{_LEAD}(?:two |2 )?(?:css )?class(es|ed| names)? (?:, )?{_LINK}{_VALUE}"
        ):
            node.set("class", self._value(found[2]).lstrip("."))
            self._more_classes(node, bool(found[1]))
        elif found := self._take(rf"{_LEAD}(\d+) (rows|cols)" if node.tag == "textarea" else "$^"):
            node.set(found[2], found[1])
        elif found := self._named_attribute(node):
            node.set(found[1].lower(), self._value(found[2]).removeprefix("#" * (found[1] == "id")))
        elif found := self._take(
            rf"{_LEAD}(?!(?:{'|'.join(_STOP)}) ){_VALUE} (?:as (?:its|the) )?"
            r"(class|id|method|type)(?= (?:[,.?)]|and |on |that|with|in |inside|con|$)|$)"
        ):
            node.set(found[2].lower(), self._value(found[1]))
        else:
            return self._phrase(node)
        self._take("on (?:it|them|each(?: one)?)|each(?= [,.])")
        return True

    def _class_list(self, node: Node) -> bool:
        """Names listed after "classes" are classes, even those that also name elements."""
        if "classes" not in self.rest:
            return False
        name = rf"(?!(?:{'|'.join([*_STOP, *lex.NUMBERS])}) )[a-z][\w-]*"
        lead = rf"{_LEAD}(?:(?:two|three|2|3) )?(?:css )?classes (?:are |of |[:,] )?"
        if found := self._take(rf"{lead}({name}(?: , {name})*(?: ,)? and {name})"):
            node.set("class", " ".join(re.split(r"(?: ,)? and | , ", found[1])))
        return bool(found)

    def _wordy_attribute(self, node: Node) -> bool:
        """An unquoted value that starts with a capital runs on, as in "alt text A sleepy cat"."""
        if not re.search("alt|placeholder|title attr", self.rest):
            return False
        found = self._peek(
            rf"{_LEAD}(alt|placeholder|title(?= attr)) {_LINK}(?:saying )?((?-i:[A-Z])\w*"
            rf"(?: (?!(?:{'|'.join(_STOP)}|required|disabled) )\w+)*)(?= (?:[,.?)]|and |then |$)|$)"
        )
        if not found or re.search(rf" (?:{lex.ATTRIBUTES}) ", found[2]):
            return False
        node.set(found[1].lower(), found[2])
        self.rest = self.rest[found.end() :]
        return True

    def _content(self, node: Node) -> bool:
        """Take an element's words, its alt text or its tie to a label."""
        if "some-alt" in self.rest and self._take(rf"(?:\+ |it |n )*{_LEAD}some-alt"):
            images = [old for old in self.items if isinstance(old, Node) and old.tag == "img"]
            if len(images) != 1 and node.tag != "img":
                raise GaveUp("attributes")
            images[-1].set("alt", "some-alt")
            return True
        if "tied-up" in self.rest and self._take("(?:, )?tied-up"):
            node.tied = True
            return True
        if node.tag == "label" and (
            found := self._take("for (name|text|value)(?= and| then| ,|$)")
        ):
            node.set("for", found[1])
            return True
        if node.tag in _LISTED and not node.texts and self._enumerated(node):
            return True
        says = re.search(r"(?i)say|read|label+ed|titled|text|word", self.rest)
        if not (says and self._take(rf"{_LEAD}{_SAYS}(?: :)?(?= [\w§])(?! (?:area|box|field|in))")):
            return False
        if quoted := self._take(r"§\d+"):
            text = quoted[0].strip()
        else:
            text, self.rest = sentence(self.rest)
        if node.tag in ("input", "img"):
            raise GaveUp("attributes")
        node.text = self._value(text)
        return True

    def _enumerated(self, node: Node) -> bool:
        before = self.rest
        self._take(
            r"(?:in it )?(?:[:(,]|(?:which |that )?(?:are|say)|saying|for|of|with|to)(?: :)?"
        )
        opened = before.startswith("( ")
        found = enumeration(self.rest, 1 if node.tag in ONLY else node.count)
        if not found or (opened and not found[1].startswith(") ")):
            self.rest = before
            return False
        if node.tag in ONLY and node.tag != "tr" and node.count == len(found[0]):
            node.count = 1  # As in "turn these three into a list".
        node.texts = [self._value(entry) for entry in found[0]]
        self.rest = found[1].removeprefix(") " * opened)
        return True

    def _named_attribute(self, node: Node) -> re.Match[str] | None:
        pattern = rf"{_LEAD}({lex.ATTRIBUTES}) (?:(?:pointing|going|saying) )?{_LINK}{_VALUE}"
        found = self._peek(pattern)
        if not found or found[2].lower() in _STOP:
            if found and found[1] == "type" and " text " in found[0]:
                return self._take(rf"{_LEAD}(type) {_LINK}(text)")
            return None
        name = found[1].lower()
        only = {"for": "label", "rows": "textarea"}.get(name, node.tag)
        if node.tag != only or (name == "title" and found[2][0] != "§"):
            return None
        return self._take(pattern)

    def _more_classes(self, node: Node, plural: bool) -> None:
        while found := self._peek(r"(?:, )?(?:and )?(§\d+|\.?[a-z][\w-]*)"):
            word = found[1].lower()
            if re.fullmatch(lex.ATTRIBUTES, word):
                return
            known = word in lex.VOCABULARY or word.removesuffix("s") in lex.VOCABULARY
            element = word.removesuffix("s") in lex.TAGS and word not in _MODIFIERS
            if word in _STOP or word in lex.FILLER or element:
                return
            if known and word not in _MODIFIERS and not (plural and "and" in found[0].split()):
                return
            if (len(word) < 3 and word[0] != "§") or (
                not plural and not known and lex.respell(word)
            ):
                return
            if len(word) > 7 and lex.respell(word):
                return
            node.set("class", self._value(found[1]).lstrip("."))
            self.rest, plural = self.rest[found.end() :], False

    def _phrase(self, node: Node) -> bool:
        if node.tag == "input" and self._take(rf"{_LEAD}type {_LINK}text"):
            node.set("type", "text")
            return True
        for pattern, name in _PHRASES:
            if name == "url" and node.tag not in _HAS_URL:
                continue
            other = f"{_LEAD}link" if node.tag == "img" else "(?:, )?(?:and )?(?:a|one) link"
            if name == "url" and self._peek(other):
                continue
            if found := self._take(f"(?:of )?{_LEAD}{pattern}"):
                value = self._value(found[1])
                if name == "flag":
                    node.set(value, "")
                elif name == "called":
                    node.set("name" if node.tag in _FIELDS else "class", value)
                elif name == "url":
                    node.set({"a": "href", "form": "action"}.get(node.tag, "src"), value)
                else:
                    node.set(name, value or "_blank")
                return True
        if found := self._take(r"(?:x|\*) ?(\d+)|(\w+) (?:times|of them)"):
            node.count = number(found[1] or found[2])
        return bool(found)


def number(word: str) -> int:
    count = int(word) if word.isdecimal() else lex.NUMBERS.get(word.lower(), 0)
    if not count:
        raise GaveUp("ambiguous")
    return count
