"""What an ask means without saying it: headings, captions, labels and one element per text."""

from .tree import ONLY, Node, complete


def finish(root: Node) -> None:
    _fill_figures(root)
    _fill_form(root)
    _settle(root)
    _spread(root, cells=False)
    complete(root)
    _spread(root, cells=True)  # Only now, so that they share one implied row.


def _fill_figures(node: Node) -> None:
    """A caption after a figure is that figure's, as is an image between the two."""
    for child in list(node.children):
        if child.tag == "figcaption" and node.tag != "figure":
            before = node.children[: node.children.index(child)]
            if [old.tag for old in before[-2:]] == ["figure", "img"] and not before[-2].children:
                image = before.pop()
                before[-1].adopt(image)
            if before and before[-1].tag == "figure":
                before[-1].adopt(child)
        _fill_figures(child)


def _fill_form(root: Node) -> None:
    """An empty form followed by a label and the field it is tied to holds them."""
    form, *fields = root.children or [root]
    controls = all(n.tag in ("label", "input", "select", "textarea", "button") for n in fields)
    if form.tag == "form" and not form.children and controls and any(n.tied for n in fields):
        for field in fields:
            form.adopt(field)


def _settle(node: Node) -> None:
    for child in list(node.children):
        # A "header" with words of its own, or inside a header, is a heading.
        if child.tag == "header" and not child.children and (child.text or node.tag == "header"):
            child.tag = "h1"
        if child.texts and child.tag in ONLY:
            entry = Node(ONLY[child.tag][0])
            entry.texts, child.texts = child.texts, []
            child.adopt(entry)
        if child.attributes.get("alt") == "some-alt":
            name = child.attributes.get("src", "image").rsplit("/", 1)[-1]
            child.attributes["alt"] = name.rsplit(".", 1)[0]
        if child.tag == "li" and child.texts and "id" in child.attributes:
            node.set("id", child.attributes.pop("id"))  # Several items cannot share an id.
        _caption(node, child)
        _label(node, child)
        _settle(child)


def _caption(parent: Node, node: Node) -> None:
    captions = [child for child in node.children if child.tag == "figcaption"]
    if node.tag != "img" or not captions:
        return
    if parent.tag != "figure":
        figure = Node("figure")
        figure.count, node.count = node.count, 1
        parent.adopt(figure, parent.children.index(node))
        figure.adopt(node)
        parent = figure
    parent.adopt(captions[0], parent.children.index(node) + 1)


def _label(parent: Node, node: Node) -> None:
    """A field "with a label" has it alongside; a label said to be tied to a field names its id."""
    if node.tag not in ("input", "select", "textarea"):
        return
    for label in [child for child in node.children if child.tag == "label" and node.count == 1]:
        after = node.attributes.get("type") in ("checkbox", "radio")
        parent.adopt(label, parent.children.index(node) + after)
        if "id" in node.attributes:
            label.attributes.setdefault("for", node.attributes["id"])
    at = parent.children.index(node)
    label = parent.children[at - 1]
    if at and label.tag == "label" and (label.tied or node.tied) and "id" in node.attributes:
        label.attributes.setdefault("for", node.attributes["id"])


def _spread(node: Node, cells: bool) -> None:
    for child in list(node.children):
        _spread(child, cells)
        if child.texts and (cells or child.tag not in ("td", "th")):
            at = node.children.index(child)
            node.children.remove(child)
            for text in reversed(child.texts):
                copy = child.copy()
                copy.count, copy.text, copy.texts = 1, text, []
                node.adopt(copy, at)
