"""Build one tree from a row of elements and relations."""

from .references import resolve
from .tree import BOUND, HOME, ONLY, TEXT, VOID, GaveUp, Node, holds, repeat

_PLACES = ("up", "after", "before")


class Builder:
    def __init__(self, items: list[Node | str]) -> None:
        self.items = items
        self.root = Node("")
        self.seen: list[Node] = []
        self.run: list[Node] = []  # What a following "inside X" would move.
        self.last = self.root
        self.topic: Node | None = None  # The element that this sentence went back to.
        self.gap: list[str] = []
        self.front: tuple[str, Node] | None = None
        self.brackets: list[Node] = []
        self.sharing: list[list[Node]] = []  # "An X and a Y, each with ..." fills the last first.

    def build(self) -> Node:
        for at, item in enumerate(self.items):
            if isinstance(item, Node):
                self._element(item, at)
                self.gap = []
            elif item[0] == "*":
                repeat(self.root, self.last, int(item[1:]))
            elif item == ")" and self.brackets:
                self.last, self.gap = self.brackets.pop(), []
            else:
                if item == "(" and not self.seen:
                    continue
                if item == ".":
                    self.topic = None
                elif item == "(":
                    self.brackets.append(self.last)
                self.gap.append(item)
        if self.gap[:2] == ["up", "each"]:
            self._share()
        elif self.seen and self.gap[:1] == ["up"]:
            self._close()
        elif self.seen and self.gap[:1] == ["before"]:
            self._swap()
        for *others, filled in self.sharing:
            for other in others:
                if other.children:
                    raise GaveUp("ambiguous")
                for child in filled.children:
                    other.adopt(child.copy())
        return self.root

    def _share(self) -> None:
        """A trailing "in each" moves the last element into the repeated one before it."""
        siblings = (self.last.parent or self.root).children
        if len(siblings) > 1 and siblings[-2].count > 1:
            siblings[-2].adopt(self.last)
        elif self.last.tag == "a" and self.last.parent and self.last.parent.tag in ONLY:
            raise GaveUp("ambiguous")

    def _top(self) -> Node:
        return [self.last, *self.last.above()][-2]

    def _swap(self) -> None:
        if parent := self.last.parent:
            parent.adopt(self.last, max(0, parent.children.index(self.last) - 1))

    def _close(self) -> None:
        """A trailing "inside it" ends the contents of the nearest container."""
        parent = self.last.parent or self.root
        if parent is self.topic:
            return
        if parent is not self.root:
            self.last = parent
        elif len(parent.children) > 1:
            self.last, *inner = parent.children
            for node in inner:
                self.last.adopt(node)
        self.run = [self.last]

    def _recalls(self, node: Node, at: int) -> bool:
        """Whether a noun without an article points back, as in "after nav, a footer"."""
        if not (node.bare and self.gap and self.seen):
            return False
        if node.attributes:
            return (
                self.gap == [","]
                and node.tag == self._top().tag
                and bool(self._top().children)
                and not self._top().attributes
            )
        following = self.items[at + 1 : at + 2]
        if self.gap[-1] in (*_PLACES, "out"):
            return True
        return self.gap[-1] in (".", ",", "and") and following in (["down"], ["all"])

    def _element(self, node: Node, at: int) -> None:
        node.known = node.known or self._recalls(node, at)
        old, gap = resolve(node, self.seen), self.gap
        everything = "all" in gap
        gap = [word for word in gap if word != "all"]
        if gap[:2] == ["up", "each"] and len(gap) > 2:
            self._share()
            gap = gap[2:]
        elif len(gap) > 1 and gap[0] == "up" and gap[1] not in ("down", "each") and self.seen:
            if gap[1:] not in (["it", "down"], ["it", "it", "down"], ["it", ",", "down"]):
                self._close()
            gap = gap[2:] if gap[1] == "it" else gap[1:]
        elif gap[:1] == ["before"] and len(gap) > 1:
            self._swap()
            gap = gap[1:]
        core = [word for word in gap if word not in ("each", "put")]
        if core[-2:] == ["up", "down"]:
            core = core[:-1] if old else [*core[:-1], "it"]
        place = core[-1] if core and core[-1] in (*_PLACES, "out") else None
        following = self.items[at + 1 : at + 3]
        subject = bool(following) and isinstance(following[0], Node)
        if not self.seen:
            self.root.adopt(node)
            self.run, self.front = [node], (place, node) if place and "it" not in core else None
            if self.front and "put" not in following and following[:1] == ["down"]:
                self.front = None
        elif place and old:
            if len(core) > 1 or subject:
                self.front = (place, old)
            else:
                self._move(place, old)
        elif old:
            per = node.each and old.count > 1 and old is not self.last
            if not core and (per or (old.tag == "tr" and self.last.tag == "td")):
                old.adopt(self.last)
            self.run, old.wrapper = [old], False
        elif (
            core == ["down"]
            and node.tag in ONLY
            and holds(node.tag, self._top().tag)
            and self._top().children
        ):
            self._wrap(node, whole=True)
        elif place == "up" and not self._bare(node, core, everything):
            if everything:
                self.run = list(self.root.children)
            elif core == ["up"] and len(self.run) == 2 and self.run[0].wrapper:
                self.run = self.run[1:]  # "An h2 in a header and a p in a footer" is two pairs.
            self._wrap(node, whole="," in core or "." in core)
        elif place in ("after", "before") and len(core) == 1:
            self._put("before" if place == "after" else "after", self.last, node)
        else:
            self._attach(node, core, "each" in gap)
        self.last, self.topic = old or node, old or self.topic
        if not old:
            self.seen.append(node)

    def _move(self, place: str, anchor: Node) -> None:
        run = [each for each in self.run if each not in (anchor, *anchor.above())]
        while run and run[0].tag in BOUND and anchor.tag not in BOUND and place != "up":
            run = [run[0].parent] if run[0].parent else []
        if run and anchor in run[0].above():
            # What was put deep inside the anchor stays there, bar the element just named.
            run = (
                run[-1:] if place != "up" or (len(run) > 1 and run[-1].parent is not anchor) else []
            )
        for moved in reversed(run) if place == "after" else run:
            self._put(place, anchor, moved)

    def _bare(self, node: Node, core: list[str], everything: bool) -> bool:
        """Whether "inside" has no object, as in "a div, and inside, put a span"."""
        if self.gap[-1] in ("put", "each") or core[-2:-1] == ["down"]:
            return True
        if everything or len(core) < 2 or "it" in core or "put" in self.gap:
            return False
        last, top = self.last.tag, self._top().tag
        return holds(last, node.tag) and not (node.article and holds(node.tag, top))

    def _put(self, place: str, anchor: Node, node: Node) -> None:
        if place == "up":
            anchor.adopt(node)
            return
        parent = anchor.parent or self.root
        if node.parent:
            node.parent.children.remove(node)
            node.parent = None
        parent.adopt(node, parent.children.index(anchor) + (place != "before"))

    def _wrap(self, node: Node, whole: bool) -> None:
        run = self.run
        top = self._top()
        node.wrapper = True
        if whole or not all(holds(node.tag, each.tag) for each in run) or node.tag not in TEXT:
            run = run if top in run else [top]
            if whole and "it" in self.gap and "." in self.gap:
                run = list(self.root.children)
        if not holds(node.tag, run[0].tag) and holds(node.tag, self.last.tag):
            run = [self.last]
        if run[0].tag in BOUND and holds(node.tag, top.tag):
            run = [top]
        self._put("before", run[0], node)
        for each in run:
            node.adopt(each)
        self.run = [node]

    def _attach(self, node: Node, core: list[str], each: bool) -> None:
        last, front, self.front = self.last, self.front, None
        places = [word for word in core if word in (*_PLACES, "out")]
        if front:
            self._put(*front, node)
        elif "out" in places:
            self._put("after", last.parent if last.parent and last.parent.tag else last, node)
        elif "before" in places:
            self._put("before", last, node)
        elif "up" in places or ("down" in core and not places) or (each and last.count > 1):
            self._descend(node, core, each)
        elif node.tag in ONLY.get(last.tag, ()) or core == ["("]:
            last.adopt(node)
        elif node.equated and not core:
            raise GaveUp("ambiguous")
        else:
            self._follow(node, core)
            return
        self.run = [node]

    def _descend(self, node: Node, core: list[str], each: bool) -> None:
        chain = [self.last, *self.last.above()][:-1]
        if node.word == "header" and chain[0].tag in TEXT:
            raise GaveUp("ambiguous")
        if each and all(old.count == 1 for old in chain) and len(self.run) > 1:
            self.sharing.append(self.run)
        elif each:
            chain = [old for old in chain if old.count > 1] or chain
        elif (
            "." in core and "it" in core and "up" not in core and not holds(chain[0].tag, node.tag)
        ) or ("." in core and "it" in core and "up" not in core and node.tag not in BOUND):
            chain = chain[-1:]
        if (chain[0].tag, node.tag) in _COMPANIONS and core in (["down"], [",", "down"]):
            chain = chain[:1]
        fits = [old for old in chain if holds(old.tag, node.tag) or old.tag in ONLY]
        parent = fits[0] if fits and (chain[0].tag in VOID | TEXT) else chain[0]
        parent.adopt(node)

    def _in_each(self, node: Node) -> bool:
        at = self.items.index(node) + 1
        return self.items[at : at + 2] == ["up", "each"] or self.items[at : at + 1] == ["each"]

    def _follow(self, node: Node, core: list[str]) -> None:
        anchor = self.last
        if self.last.tag == "tr" and node.tag == "td":
            anchor.adopt(node)
            return
        alike = [old for old in (anchor, *anchor.above()) if old.tag == node.tag]
        anchor = alike[0] if node.another and alike else anchor
        while (parent := anchor.parent) and parent.tag:
            fits = holds(parent.tag, node.tag)
            # After a pause, the contents of a link or a heading are over.
            over = parent.tag in TEXT | {"figure", "blockquote", "li"} and (
                "," in core or "." in core or parent.tag in ("a", "button", "label", "figure")
            )
            listed = len(parent.children) > 1 or core == [","] or not (parent.parent or parent).tag
            apart = node.tag in _LANDMARKS and parent.tag in _LANDMARKS | {"nav", "form"}
            apart = apart or ("," in core and (parent.tag, node.tag) in _BODY_AFTER)
            apart = apart and (parent.tag, node.tag, *core) != ("main", "aside", "and")
            listed = listed or parent is self.topic
            if fits and not apart and (not over or listed or node.tag == "figcaption"):
                break
            if parent.tag in ONLY and anchor.count > 1 and self._in_each(node):
                anchor.adopt(node)
                self.run = [node]
                return
            anchor = parent
        if (
            node.tag in BOUND
            and node.tag in HOME
            and not holds((anchor.parent or anchor).tag, node.tag)
        ):
            raise GaveUp("structure")
        self._put("after", anchor, node)
        self.run = [*self.run, node] if anchor in self.run else [node]


_COMPANIONS = frozenset({("select", "label"), ("input", "label"), ("img", "figcaption")})
_BODY_AFTER = frozenset((top, body) for top in ("header", "nav") for body in ("section", "article"))
_LANDMARKS = frozenset({"header", "footer", "main", "aside"})
