"""Turn an ask into a row of elements and the relations between them."""

import re

from . import lexicon as lex
from .tree import GaveUp, Node, words

_QUOTED = r"""["“`]([^"”`]*)["”`]|(?<!\w)['‘]([^'’]+)['’](?!\w)"""
_TOKEN = r"https?://\S*[\w/]|w/|[#./]?[\w§@/][\w§@/'#.%-]*(?<![.'-])|[^\s\[\]]"
_LINK = (
    r"(?:(?:attribute|attr|name|text|"
    r"value|is|are|of|=|:|set|to|as|equals?|should|be|called|named) )*"
)
_MOST_TYPOS = 6
_MODIFIERS = words("small large big bold italic")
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
_PHRASES = (
    (r"(?:open(?:s|ing)? )(?:up )?in (?:a )?new (?:tab|window)()", "target"),
    (rf"(?:alt|alternative|alternate)(?: text)? (?:saying |says )?{_LINK}{_VALUE}", "alt"),
    (rf"(?:(?:link|point|go|lead|post|submit|send)(?:s|es|ing|ting)? )?(?:to|at) {_PATH}", "url"),
    (rf"(?:(?:of|showing|shows|from|source|file|for|url) {_LINK})+{_PATH}", "url"),
    (r"(\S*/\S+|\S+\.\w{2,4})", "url"),
    (rf"(?:called|named) {_VALUE}", "called"),
    (rf"(?:says?|saying|reads?|reading|labell?ed|text(?= §)) {_VALUE}", "text"),
    (r"(required|disabled|checked|readonly|controls|autoplay|autofocus)", "flag"),
)


class Scanner:
    def __init__(self, ask: str) -> None:
        self.quotes: list[str] = []
        ask = re.sub(_QUOTED, self._stash, ask).replace("’", "'")
        ask = lex.plainly(ask)
        ask = re.sub(r"<a>", " anchor ", ask)
        ask = re.sub(r"<(\w+)([^<>]*)>", r" \1 \2 ", ask)
        ask = re.sub(
            r"(?i)\b(?:level[ -]([1-6]) head\w+|heading (?:level )?([1-6]))", r"h\1\2", ask
        )
        ask = re.sub(
            r"(?i)\b(drop|multi|sub|top|second|third)-(?=down|line|head|level)", r"\1 ", ask
        )
        self.rest = "".join(f"{part} " for t in re.findall(_TOKEN, ask) for part in _split(t))
        self.items: list[Node | str] = []
        self.next = Node("")
        self.opened = False
        self.last: Node | None = None
        self.mends = 0

    def _stash(self, found: re.Match[str]) -> str:
        self.quotes.append(found[1] or found[2] or "")
        return f" §{len(self.quotes) - 1} "

    def _value(self, token: str) -> str:
        return re.sub(r"§(\d+)", lambda found: self.quotes[int(found[1])], token)

    def _peek(self, pattern: str) -> re.Match[str] | None:
        return re.match(f"(?:{pattern}) ", self.rest, re.IGNORECASE)

    def _take(self, pattern: str) -> re.Match[str] | None:
        if found := self._peek(pattern):
            self.rest = self.rest[found.end() :]
        return found

    def scan(self) -> list[Node | str]:
        while self.rest:
            if self._trait():
                while self.items[-1:] in (["down"], ["all"], ["each"]):
                    self.items.pop()
            elif not (self._opening() or self._noun() or self._relation()):
                self._other()
        if self.next.attributes or self.next.count > 1:
            raise GaveUp("attributes")
        return self.items

    def _trait(self) -> bool:
        if found := self._take(r"([#.])([a-z][\w-]*)"):
            owner = self.next if self.opened or not self.last else self.last
            owner.set("id" if found[1] == "#" else "class", found[2])
            return True
        node = self.last
        if not node or self.opened:
            return False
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
            r"(class|id|method|type)(?= (?:[,.?)]|and|on|that|with|in|con|$)|$)"
        ):
            node.set(found[2].lower(), self._value(found[1]))
        else:
            return self._phrase(node)
        self._take("on (?:it|them|each(?: one)?)|each(?= [,.])")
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
            if found := self._take(f"(?:of )?{_LEAD}{pattern}"):
                value = self._value(found[1])
                if name == "text":
                    node.text = value
                elif name == "flag":
                    node.set(value, "")
                elif name == "called":
                    node.set("name" if node.tag in ("input", "textarea") else "class", value)
                elif name == "url":
                    node.set({"a": "href", "form": "action"}.get(node.tag, "src"), value)
                else:
                    node.set(name, value or "_blank")
                return True
        if found := self._take(r"(?:x|\*) ?(\d+)|(\w+) (?:times|of them)"):
            node.count = _number(found[1] or found[2])
        return bool(found)

    def _opening(self) -> bool:
        if self._peek("a (?:tag|element)s?|one (?:after|inside)"):
            return bool(self._take("one after (?:the other|another)"))
        if found := self._take(rf"(\d+|{'|'.join(lex.NUMBERS)})(?: ?x| of)?"):
            self.next.count = _number(found[1])
        elif found := self._take(rf"the ({'|'.join(lex.ORDINALS)})(?! level| thing)"):
            self.next.known, self.next.ordinal = True, lex.ORDINALS[found[1].lower()]
            if self.last and self._take("one"):
                self._emit(self.last.tag, self.last.word)
                return True
        elif self._take("an?|another"):
            self.next.known, self.next.article = False, True
        elif self._peek("(?:other|second) (?!an? |one |is )\\S+") and self._take("other|second"):
            self.next.article = True
        elif self._take("the") or self._determiner():
            self.next.known = True
        elif found := self._take(rf"({lex.TYPES}|post|get)(?= (?:input|field|box|button|form))"):
            self.next.set("method" if self._peek("forms?") else "type", found[1].lower())
            self.rest = re.sub(r"^box(es)? ", "input ", self.rest)
        else:
            return False
        self.opened = True
        return True

    def _determiner(self) -> bool:
        before = self.rest
        found = self._take(
            "per|(?:(?:each|every)(?: one)?(?: of)?(?: the| those| these)?)|that|this|those|these"
        )
        if found and self._peek_noun():
            self.next.each = found[0].lower().startswith(("e", "per"))
            return True
        self.rest = before
        return False

    def _peek_noun(self) -> tuple[str, re.Match[str]] | None:
        start = self.rest[:2].lower().strip()  # Compiling patterns is most of an answer's time.
        named = [*lex.NOUNS.items(), *((tag, tag) for tag in lex.TAGS)]
        found = [
            (tag, match)
            for tag, pattern in named
            if (start in pattern or start[:1] == pattern)
            and (match := self._peek(f"({pattern})(?:'?s|es)?{lex.SUFFIX}"))
        ]
        return max(found, key=lambda pair: pair[1].end(), default=None)

    def _noun(self) -> bool:
        if not (found := self._peek_noun()):
            return False
        tag, match = found
        self.rest, word, last = self.rest[match.end() :], match[1].lower(), self.last
        if last and self.items[-1] is last and not self.opened:
            if tag in ("h2", "h3", "h4", "h5", "h6") and last.word in ("heading", "header"):
                last.tag = tag
            heading = last.tag[1:].isdigit() and word in (
                "heading",
                "header",
                "title",
                "subheading",
            )
            if heading or tag == last.tag or word in ("container", "wrapper", "box", "list"):
                return True
            if word == "section" and last.tag in ("header", "footer", "main", "aside"):
                return True
        if kind := re.match("checkbox|radio", word.replace(" ", "")):
            self.next.set("type", kind[0])
        self._emit(tag, word)
        if self.last and (alias := self._take(rf"\( (?:an? )?({tag}|h[1-6]|ol)(?: tags?)? \)")):
            self.last.tag = alias[1].lower()
        return True

    def _emit(self, tag: str, word: str) -> None:
        self.next.tag, self.next.word, self.next.bare = tag, word, not self.opened
        self.items.append(self.next)
        self.last, self.next, self.opened = self.next, Node(""), False

    def _relation(self) -> bool:
        for relation, pattern in lex.RELATIONS.items():
            if self._take(pattern):
                self.items.append(relation)
                self.opened = self.next.known = False
                return True
        return False

    def _other(self) -> None:
        token, self.rest = self.rest.split(" ", 1)
        word = token.lower()
        if word in ("is", "are") and self.items[-1:] == ["up"]:
            self.items.append("put")
        elif word in lex.FILLER:
            if word in ("put", "add", "place", "insert", "wrap", "stick"):
                self.items.append("put")
        elif word in ("no", "not", "without", "or", "few", "several", "many", "except"):
            raise GaveUp("ambiguous")
        elif word[0] == "§" and self.last and not self.opened:
            self.last.text = self._value(token)
        elif (
            word not in lex.VOCABULARY
            and (mended := lex.respell(word))
            and self.mends < _MOST_TYPOS
        ):
            self.mends += 1
            self.rest = f"{mended} {self.rest}"
        elif self.opened and re.match(r"[\w§]", word) and self._peek_noun():
            self.next.set("class", self._value(token))
        else:
            raise GaveUp("lexicon")


def _number(word: str) -> int:
    count = int(word) if word.isdecimal() else lex.NUMBERS.get(word.lower(), 0)
    if not count:
        raise GaveUp("ambiguous")
    return count


def _split(token: str) -> list[str]:
    """`div#top.wide` is three tokens; `cat.jpg` is one."""
    parts = re.findall(r"[#.]?[^#.]+", token)
    if len(parts) < 2 or re.search(r"/|\.(html?|png|jpe?g|gif|svg|com|org|php|mp\d)$", token):
        return [token]
    return ["anchor" if parts[0] == "a" else parts[0], *parts[1:]]
