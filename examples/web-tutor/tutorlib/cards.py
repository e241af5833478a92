"""Ranked retrieval over the deck in cards.txt."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tutorlib.reply import Reply
from tutorlib.words import mend, stems

DECK = Path(__file__).with_suffix(".txt")
# The share of an ask's content words that the chosen cards must account for.
THRESHOLD = 0.6
LEAD = 0.1
FILLER = frozenset(
    stems("""a an the what whats wat waht wut which why how is are do does
    i my me you it its in on of to
    for and or that this with use used can could would should please pls plz explain tell mean
    about when so be s t end your answer line reply name just if as one like make work exactly
    actually even hey hi thanks don dont get understand difference between vs versus again there
    purpose point simple simply terms words briefly need want know we from by at help
    u define meaning different than im five really""")
)
# These say what sort of thing is meant, so they neither count for a card nor against it.
SORTS = frozenset(stems("html css javascript tag element attribute property method function"))
COMPARISON = re.compile(r"differ|\bvs\b|versus|\b(?:and|or)\b", re.I)
ELSEWHERE = re.compile(r"\b(python|java|php|ruby|rust|sql|excel|react|math\w*)\b|\bc[+#]", re.I)


@dataclass(frozen=True)
class Card:
    topics: tuple[frozenset[str], ...]
    lone_topics: frozenset[str]
    words: frozenset[str]
    short: str
    text: str


def deck() -> list[Card]:
    cards = []
    for line in DECK.read_text("utf-8").splitlines()[1:]:
        topic, related, short, text = line.split(" :: ")
        parts = [part.strip() for part in topic.split("|")]
        lone = [part for part in parts if re.match(r"=\w", part)]
        topics = tuple(frozenset(stems(part)) for part in parts if part not in lone)
        if re.fullmatch(r"\w+(-\w+)+", short):
            topics += (frozenset(stems(short)),)
        words = frozenset(stems(f"{topic} {related} {short}"))
        cards.append(Card(topics, frozenset(stems(" ".join(lone))), words, short, text))
    return cards


def recite(cards: list[Card], ask: str) -> Reply:
    """The cards' text, with an `Answer:` line only if the ask wants one."""
    text = " ".join(card.text for card in cards)
    return Reply(f"{text}\n\nAnswer: {cards[0].short}" if "answer:" in ask.lower() else text)


def _asked(ask: str, known: Counter[str]) -> set[str]:
    question = re.sub(r"[^.?!\n]*\banswer:.*", "", ask, flags=re.I) or ask
    # Typos are mended on both sides of stemming, as a slip can hide an ending.
    spelled = {*re.findall(r"[a-z]+", DECK.read_text("utf-8").lower()), *FILLER, "difference"}
    question = re.sub(r"[a-z]+", lambda word: mend(word[0], spelled), question.lower())
    return {word if word in FILLER else mend(word, known) for word in stems(question)}


def _is_topic(name: str, cards: list[Card]) -> bool:
    return any(set(stems(name)) <= card.words for card in cards) and name.count("-") == 1


def explain(ask: str, threshold: float = THRESHOLD) -> Reply:
    cards = deck()
    spread = Counter(word for card in cards for word in card.words)
    asked = _asked(ask, spread)
    content = asked - FILLER - SORTS or asked - FILLER
    if "attribut" in asked and "name" in asked and content <= SORTS:
        content = {"name"}
    if "method" in asked and "form" in asked:
        content.add("method")  # Here it is an attribute's name.
    if content <= SORTS:
        content = content - {"html", "css", "javascript"} or content
    comparing = bool(COMPARISON.search(ask)) and len(content) == 2

    def weight(card: Card) -> float:
        own: float = max((len(topic) for topic in card.topics if topic <= asked), default=0)
        if card.lone_topics & content and (len(content) == 1 or comparing):
            own = max(own, 1.5)
        shared = card.words & content
        if not own or not shared:
            return 0
        overlap = sum(1 / spread[word] for word in shared)
        return 0.5 * overlap + len(shared) / len(content) + 0.5 * own

    ranked = sorted(filter(weight, cards), key=weight, reverse=True)[:2]
    tied = len(ranked) == 2 and weight(ranked[0]) - weight(ranked[1]) < LEAD
    both = ranked and comparing and (tied or not content <= set(stems(ranked[0].text)))
    chosen = ranked if both else ranked[:1]
    covered = {word for card in chosen for word in (*card.words, *stems(card.text))}
    undecided = tied and (not both or "answer:" in ask.lower())
    if not chosen or undecided or ELSEWHERE.search(ask):
        return Reply(stage="retrieval")
    # A card on "grid" does not explain "grid-template-columns", nor one on CSS a JavaScript class.
    said = " ".join(f"{card.text} {card.short}" for card in chosen).lower()
    names = re.findall(r"\b[a-z]+(?:-[a-z]+)+", ask.lower())
    unnamed = any(name not in said and not _is_topic(name, chosen) for name in names)
    script = "javascript" in asked and "class" in content
    if unnamed or script or len(content & covered) < threshold * len(content):
        return Reply(stage="retrieval")
    return recite(chosen, ask)
