"""Ranked retrieval over the deck in cards.txt."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tutorlib.reply import Reply
from tutorlib.words import mend, stems

DECK = Path(__file__).with_suffix(".txt")
THRESHOLD = 1.5
LEAD = 0.1
FILLER = frozenset(
    stems("""a an the what whats which why how is are do does i my me you it its in on of to for
    and or that this with use used can please explain tell mean about when so be s end your
    answer line reply html css javascript name just if as one like""")
)


@dataclass(frozen=True)
class Card:
    topics: tuple[frozenset[str], ...]
    words: frozenset[str]
    reply: Reply


def deck() -> list[Card]:
    cards = []
    for line in DECK.read_text("utf-8").splitlines()[1:]:
        topic, related, short, text = line.split(" :: ")
        topics = tuple(frozenset(stems(part)) for part in topic.split("|"))
        words = frozenset(stems(f"{topic} {related}"))
        cards.append(Card(topics, words, Reply(f"{text}\n\nAnswer: {short}")))
    return cards


def explain(ask: str) -> Reply:
    cards = deck()
    spread = Counter(word for card in cards for word in card.words)
    question = re.sub(r"[^.?!\n]*\banswer:.*", "", ask, flags=re.I) or ask
    # Typos are mended on both sides of stemming, as a slip can hide an ending.
    spelled = set(re.findall(r"[a-z]+", DECK.read_text("utf-8").lower()))
    question = re.sub(r"[a-z]+", lambda word: mend(word[0], spelled), question.lower())
    asked = {mend(word, spread) for word in stems(question)}
    content = asked - FILLER

    def weight(card: Card) -> float:
        own = max((len(topic) for topic in card.topics if topic <= asked), default=0)
        if not own:
            return 0
        shared = card.words & content
        overlap = sum(1 / spread[word] for word in shared)
        precision = len(shared) / max(len(content), 1)
        return 0.5 * overlap + precision + 0.5 * own

    best, second = sorted(cards, key=weight, reverse=True)[:2]
    if weight(best) < THRESHOLD or weight(best) - weight(second) < LEAD:
        return Reply(stage="retrieval")
    return best.reply
