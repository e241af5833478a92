"""Turn an ask into a row of elements and the relations between them."""

import re

from . import lexicon as lex
from .traits import Traits, number
from .tree import VOID, GaveUp, Node, words
from .wording import simplify

_QUOTED = r"""["“`]([^"”`]*)["”`]|(?<!\w)['‘]([^'’]+)['’](?!\w)"""
_TOKEN = r"https?://\S*[\w/]|w/|[#./]?[\w§@/][\w§@/'#.%-]*(?<![.'-])|[^\s\[\]]"
_NUMBER = rf"\d+|{'|'.join(lex.NUMBERS)}"
_MOST_TYPOS = 6
_COLOURS = words("red green blue yellow black white grey gray pink purple orange")


class Scanner(Traits):
    def __init__(self, ask: str) -> None:
        super().__init__()
        ask = re.sub(r"`(\w+)`", lambda code: code[code[1] in lex.TAGS], ask)
        ask = re.sub(_QUOTED, self._stash, ask).replace("’", "'")
        ask = lex.plainly(simplify(ask))
        self.has_table = bool(re.search(r"(?i)\btable\b", ask))
        ask = re.sub(r"<a>", " anchor ", ask)
        ask = re.sub(r"<(\w+)([^<>]*)>", r" \1 \2 ", ask)
        ask = re.sub(
            r"(?i)\b(?:level[ -]([1-6]) head\w+|heading (?:level )?([1-6]))", r"h\1\2", ask
        )
        ask = re.sub(
            r"(?i)\b(drop|multi|sub|top|second|third)-(?=down|line|head|level)", r"\1 ", ask
        )
        self.rest = "".join(f"{part} " for t in re.findall(_TOKEN, ask) for part in _split(t))
        self.mends = 0

    def _stash(self, found: re.Match[str]) -> str:
        self.quotes.append(found[1] or found[2] or "")
        return f" §{len(self.quotes) - 1} "

    def scan(self) -> list[Node | str]:
        while self.rest:
            having = re.match(r"(?i)(?:(?:that|which|it) )?(?:has|have|gets) ", self.rest)
            owner = self.next if self.opened else None
            if self._trait():
                # In "the nav has class top and a list", the list is the nav's too.
                if having and self.last and self.last.tag not in VOID:
                    more = r"^((?:(?:, )?(?:and )?(?:the |an? )?(?:class|id) \S+ )*)(?:, )?and "
                    self.rest = re.sub(
                        rf"{more}(?=(?:just )?(?:an?|{_NUMBER}) (?!id|class))",
                        r"\1with ",
                        self.rest,
                    )
                while not owner and self.items[-1:] in (["down"], ["all"], ["each"]):
                    self.items.pop()
            elif not (self._opening() or self._noun() or self._relation()):
                self._other()
        if self.next.attributes or self.next.count > 1:
            raise GaveUp("attributes")
        return self.items

    def _opening(self) -> bool:
        if self._peek("a (?:tag|element)s?|one (?:after|inside)"):
            return bool(self._take("one after (?:the other|another)"))
        if found := self._take(rf"({_NUMBER})(?: ?x| of)?"):
            self.next.count = number(found[1])
        elif found := self._take(rf"the ({'|'.join(lex.ORDINALS)})(?! level| thing)"):
            self.next.known, self.next.ordinal = True, lex.ORDINALS[found[1].lower()]
            if self.last and self._take("one"):
                self._emit(self.last.tag, self.last.word)
                return True
            if self.last and not self._peek_noun() and any(_repeats(old) for old in self.items):
                raise GaveUp("ambiguous")  # One of several alike is to differ from the others.
        elif found := self._take("an?|(another)"):
            self.next.another = bool(found[1])
            self.next.known, self.next.article = False, True
        elif self._peek("(?:other|second) (?!an? |one |is )\\S+") and self._take("other|second"):
            self.next.article = True
        elif self._take("the") or self._determiner():
            self.next.known = True
        elif found := self._take(r"(required|disabled|checked)(?= \w)"):
            self.next.set(found[1].lower(), "")
        elif found := self._take(
            rf"(?!radio b)({lex.TYPES}|post|get)(?: type)?(?= (?:input|field|box|button|form))"
        ):
            self.next.set("method" if self._peek("forms?") else "type", found[1].lower())
            self.rest = re.sub(r"^box(es)? ", "input ", self.rest)
        elif (
            self.opened
            and (found := self._peek(r"(?!with |has |have )([\w-]+) (class|id)(?= \w)"))
            and not self._peek_noun()
        ):
            self.rest = self.rest[found.end() :]
            self.next.set(found[2].lower(), found[1])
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
        if tag == "small" and self._peek("small (?:paragraph|button|image|picture|div|link)s?"):
            raise GaveUp("ambiguous")  # A size, or a class?
        self.rest, word, last = self.rest[match.end() :], match[1].lower(), self.last
        if last and self.items[-1] is last and not self.opened:
            if word in ("bold", "italic"):  # "Make paragraphs bold" asks for a style.
                raise GaveUp("ambiguous")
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
        if tag == "caption" and not self.has_table:
            tag = "figcaption"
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

    def _is_verb(self, word: str) -> bool:
        """In "a div that spins", the last word is no misspelt element."""
        return self.items[-1:] == ["it"] and not self.opened and lex.respell(word) in lex.TAGS

    def _other(self) -> None:
        token, self.rest = self.rest.split(" ", 1)
        word = token.lower()
        if word in ("is", "are") and self.items[-1:] == ["up"]:
            self.items.append("put")
        elif word in ("is", "are") and self.items[-1:] == [self.last]:
            self.next.equated = bool(self._peek(f"an?|{_NUMBER}"))
        elif word == "all-times":
            times, self.rest = self.rest.split(" ", 1)
            self.items.append(f"*{number(times)}")
        elif word in lex.FILLER:
            if word in ("put", "add", "place", "insert", "wrap", "stick"):
                self.items.append("put")
        elif word in ("no", "not", "without", "or", "few", "several", "many", "except"):
            raise GaveUp("ambiguous")
        elif word in _COLOURS or (word.endswith("s") and self._is_verb(word)):
            raise GaveUp("lexicon")
        elif re.fullmatch(r"\S+\.(?:png|jpe?g|gif|svg|webp)", self._value(word)):
            self.next.set("src", self._value(token))
            self._take("image|picture|photo|pic")
            self._emit("img", "image")
        elif word in ("some-alt", "tied-up"):
            raise GaveUp("attributes")
        elif word[0] == "§" and self.last and not self.opened:
            self.last.text = self._value(token)
        elif (
            word not in lex.VOCABULARY
            and (mended := lex.respell(word))
            and self.mends < _MOST_TYPOS
            and not (self.opened and mended in lex.FILLER and self._peek_noun())
        ):
            self.mends += 1
            self.rest = f"{mended} {self.rest}"
        elif self.opened and re.match(r"[\w§]", word) and self._peek_noun():
            quoted = word[0] == "§" and self._peek("button|link|heading|title")
            if quoted:
                self.next.text = self._value(token)
            else:
                self.next.set("class", self._value(token))
        else:
            raise GaveUp("lexicon")


def _repeats(item: Node | str) -> bool:
    return isinstance(item, Node) and item.count > 1


def _split(token: str) -> list[str]:
    """`div#top.wide` is three tokens; `cat.jpg` is one."""
    parts = re.findall(r"[#.]?[^#.]+", token)
    if len(parts) < 2 or re.search(r"/|\.(html?|png|jpe?g|gif|svg|com|org|php|mp\d)$", token):
        return [token]
    return ["anchor" if parts[0] == "a" else parts[0], *parts[1:]]
