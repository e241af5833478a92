"""Elements, what each may hold, and their Emmet and HTML spellings."""

from __future__ import annotations

from html import escape


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


VOID = words("img input br hr source")
INLINE = words("a span strong em b i u small code mark img br input button label select textarea")
TEXT = INLINE | words("p h1 h2 h3 h4 h5 h6 pre legend summary caption dt")
ONLY = {
    "ul": ["li"], "ol": ["li"], "select": ["option"], "dl": ["dd", "dt"], "tr": ["td", "th"],
    "table": ["tr", "thead", "tbody", "tfoot", "caption"], "thead": ["tr"], "tbody": ["tr"],
    "tfoot": ["tr"], "video": ["source"], "audio": ["source"],
}  # fmt: skip
HOME = {"li": "ul", "option": "select", "td": "tr", "th": "tr", "tr": "table"}
BOUND = {tag for tags in ONLY.values() for tag in tags}


class GaveUp(Exception):
    """Its argument is the stage."""


class Node:
    def __init__(self, tag: str) -> None:
        self.tag, self.count, self.text, self.word = tag, 1, "", ""
        self.attributes: dict[str, str] = {}
        self.texts: list[str] = []  # One for each repeat.
        self.known = self.each = self.bare = self.article = self.tied = False
        self.equated = False  # It follows "is", so it is no mere next element.
        self.another = self.wrapper = False
        self.ordinal: int | None = None
        self.parent: Node | None = None
        self.children: list[Node] = []

    def copy(self) -> Node:
        twin = Node(self.tag)
        vars(twin).update(vars(self), parent=None, children=[])
        for child in self.children:
            twin.adopt(child.copy())
        return twin

    def adopt(self, child: Node, at: int | None = None) -> None:
        if child is self or child in self.above():
            raise GaveUp("structure")
        if child.parent:
            child.parent.children.remove(child)
        child.parent = self
        self.children.insert(len(self.children) if at is None else at, child)

    def above(self) -> list[Node]:
        return [self.parent, *self.parent.above()] if self.parent else []

    def set(self, name: str, value: str) -> None:
        if name == "class":
            value = f"{self.attributes.get(name, '')} {value}".strip()
        elif self.attributes.get(name, value) != value and name != "type":
            raise GaveUp("attributes")
        self.attributes[name] = value


def holds(parent: str, child: str) -> bool:
    if parent in ONLY:
        return child in ONLY[parent]
    if parent in VOID or parent in ("textarea", "option") or child in BOUND:
        return False
    if parent in ("a", "button") and child in ("a", "button", "input", "select", "textarea"):
        return False
    if parent in TEXT:
        return child in INLINE and child != parent
    return child != parent or parent not in ("form", "main", "header", "footer", "nav")


def repeat(root: Node, last: Node, times: int) -> None:
    """A closing "3 times" repeats all that came before it."""
    if times > 100 or not root.children:
        raise GaveUp("structure")
    if last.tag in BOUND and last.count == 1:
        last.count = times
    elif len(root.children) == 1:
        root.children[0].count *= times
    else:
        for node in root.children * (times - 1):
            root.adopt(node.copy())


def complete(node: Node) -> None:
    """Add implied elements, and give up on a tree that is not valid HTML."""
    for child in list(node.children):
        if node.tag and not holds(node.tag, child.tag):
            tag = ONLY[node.tag][0] if node.tag in ONLY else HOME.get(child.tag)
            if not tag or tag in ("option", "source") or node.tag in TEXT:
                if node.tag != "a" or child.tag in INLINE | BOUND:
                    raise GaveUp("validate")
                continue
            between = Node(tag)
            if node.tag in ONLY and child.tag not in BOUND:
                between.count, child.count = child.count, 1
            node.adopt(between, node.children.index(child))
            between.adopt(child)
            if len(between.above()) > 20:
                raise GaveUp("validate")
            return complete(node)
    if not node.children and node.tag in ("ul", "ol", "select", "table", "tr"):
        node.adopt(Node(ONLY[node.tag][0]))
    for child in node.children:
        complete(child)


def _pairs(attributes: dict[str, str]) -> list[str]:
    return [f'{name}="{escape(value)}"' for name, value in attributes.items()]


def emmet(nodes: list[Node]) -> str:
    parts = []
    for node in nodes:
        rest = dict(node.attributes)
        line = node.tag + (f"#{rest.pop('id')}" if "id" in rest else "")
        line += "".join(f".{name}" for name in rest.pop("class", "").split())
        line += f"[{' '.join(_pairs(rest))}]" if rest else ""
        line += f"{{{node.text}}}" if node.text else ""
        line += f"*{node.count}" if node.count > 1 else ""
        line += f">{emmet(node.children)}" if node.children else ""
        parts.append(f"({line})" if node.children and node is not nodes[-1] else line)
    return "+".join(parts)


def size(node: Node) -> int:
    return node.count * (1 + sum(map(size, node.children)))


def html(nodes: list[Node], indent: str = "") -> str:
    lines = []
    for node in nodes:
        line = f"{indent}<{' '.join([node.tag, *_pairs(node.attributes)])}>{escape(node.text)}"
        if node.children:
            line += f"\n{html(node.children, indent + '  ')}\n{indent}"
        lines += [line if node.tag in VOID else f"{line}</{node.tag}>"] * node.count
    return "\n".join(lines)
