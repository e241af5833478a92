"""Find the earlier element that "the div" or "the second link" points back to."""

from .tree import GaveUp, Node


def resolve(node: Node, seen: list[Node]) -> Node | None:
    if not node.known:
        return None
    same = [old for old in seen if node.word == old.word or node.tag == old.tag]
    if node.word == "list":
        same += [old for old in seen if old.tag == "ol"]
    if node.word in ("heading", "title"):
        same += [old for old in seen if old.tag[1:].isdigit() and old not in same]
    if not same:
        return None
    if node.ordinal is not None and (same[-1].count > 1 or node.ordinal >= len(same)):
        raise GaveUp("ambiguous")
    named = [old for old in same if node.attributes.items() <= old.attributes.items()]
    old = (named or same)[-1 if node.ordinal is None else node.ordinal]
    old.text, old.texts = node.text or old.text, node.texts or old.texts
    if not named:
        for name, value in node.attributes.items():
            old.set(name, value)
    return old
