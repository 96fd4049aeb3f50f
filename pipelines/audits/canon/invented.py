"""A simulated story, whose faults are known because they are planted. A language model wrote its sentences."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from pipelines.audits.canon.canon import Canon, Entity, Passage
from pipelines.audits.canon.findings import Ruling

FAULTS = ("contradictions", "inventions", "retcons", "statuses", "voices", "outline")

_CAST = (
    "smith miller captain healer ferryman abbot weaver hunter scribe mason shepherd judge brewer tanner baker cooper"
)
# What is established, the same in other words, and its opposite.
_FACTS = (
    ("{} has never learnt to swim.", "{} cannot swim.", "{} swam across the lake with ease."),
    ("{} is blind.", "{} cannot see.", "{} watched the distant sails from the cliff."),
    ("{} is very poor.", "{} has hardly any money.", "{} counted a vast fortune, all of it earned."),
    ("{} never drinks wine.", "{} does not touch wine.", "{} finished a third cup of red wine."),
    ("{} has red hair.", "{} is red-haired.", "{} combed a head of jet-black hair."),
    ("{} lives alone.", "{} shares a home with nobody.", "{} lives in a house full of relatives."),
    ("{} cannot read.", "{} is illiterate.", "{} read the letter aloud to the crowd."),
    ("{} is eighty years old.", "{} is elderly.", "{} had just turned twenty."),
    ("{} is terrified of dogs.", "{} fears dogs.", "{} happily played with the hounds."),
    ("{} has never left the island.", "{} has always stayed on the island.", "{} spent last year on the mainland."),
)
_BONDS = (
    ("{} is the only brother of {}.", "{} is a brother of {}.", "{} is no relation of {}."),
    ("{} hates {}.", "{} dislikes {}.", "{} is very fond of {}."),
    ("{} owes money to {}.", "{} is in debt to {}.", "{} owes nothing to {}."),
    ("{} has known {} since childhood.", "{} has long known {}.", "{} had never met {}."),
)
_LOOP = ("Nobody knows who burnt the barn.", "Who burnt the barn is a mystery.", "Everyone knew who burnt the barn.")
_PROMISE = ("{} has sworn to guard the well.", "{} vowed to protect the well.", "{} never promised to guard the well.")
_CONSTRAINT = ("Magic does not exist.", "There is no such thing as magic.", "A wizard cast a spell of real magic.")
# A status, and sentences that keep and break it.
_STATUSES = (
    ("dead", "{} is no longer alive.", "{} strolled into the market, whistling."),
    ("in prison", "{} is locked up.", "{} roamed the hills, free as a bird."),
    ("too ill to leave bed", "{} is unwell.", "{} ran up the mountain in perfect health."),
    ("away at sea", "{} is on a voyage.", "{} sat at home by the fire."),
)
# What is established, the event that changes it, and what is told afterwards.
_CHANGES = (
    ("{} owns a white horse.", "{} no longer owns any horse.", "{} has no horse."),
    ("{} has a long beard.", "{} is now clean-shaven.", "{} has no beard."),
    ("{} keeps the tower key.", "{} has lost the tower key.", "{} does not have the tower key."),
    ("{} is unmarried.", "{} is now married.", "{} has a spouse."),
)
_INVENTIONS = (
    "{} was secretly a spy for the northern lords.",
    "{} had once killed a tax collector.",
    "{} was the heir to a distant duchy.",
    "{} had betrayed an old comrade in the war.",
    "{} had been exiled from a guild.",
    "{} had been arrested for forgery.",
)
_ASIDES = ("{} sighed.", "{} ate an apple.", "{} yawned.", "{} hummed a tune.", "{} thought about supper.")
_SCENERY = ("Rain fell on the roofs.", "A crow called.", "The lamps were lit.", "The wind dropped.")
_OUTLINE = (
    ("A storm hits the harbour.", "That night a fierce storm struck the harbour."),
    ("The bridge collapses.", "With a groan, the old bridge fell down."),
    ("A stranger arrives.", "At dawn an unknown traveller came into the village."),
    ("The villagers hold a feast.", "At last the villagers gathered for a great feast."),
)
_MANNERS = ("Pray tell, good friend, whither goeth the {}?", "Oi, mate, gimme that {}, will ya!")
_THINGS = ("lantern", "rope", "ladder", "kettle", "basket", "ledger", "barrel", "cloak", "candle", "shovel")


@dataclass(frozen=True)
class Planted:
    canon: Canon
    passages: list[Passage]
    truth: dict[str, Ruling]
    """By claim."""
    entailments: set[tuple[str, str]]
    contradictions: set[tuple[str, str]]
    """All that a perfect judge would find, as a premise and a hypothesis."""


def invented_story(faults: Collection[str] = FAULTS, seed: int = 0) -> Planted:
    """The seed gives out the parts and orders the passages."""
    random = np.random.default_rng(seed)
    cast = [f"the {role}" for role in random.permutation(_CAST.split())]
    fixed, free = cast[: len(_STATUSES)], cast[len(_STATUSES) :]

    def about(row: tuple[str, ...], at: int) -> list[str]:
        return [each.format(free[at % len(free)], free[(at + 5) % len(free)]).capitalize() for each in row]

    facts = [about(row, at) for at, row in enumerate(_FACTS)]
    bonds = [about(row, at) for at, row in enumerate(_BONDS, 3)]
    loop, promise, constraint = (about(row, 11) for row in (_LOOP, _PROMISE, _CONSTRAINT))
    statuses = [
        [each.format(name).capitalize() for each in (f"{{}} is {status}.", *rest)]
        for name, (status, *rest) in zip(fixed, _STATUSES, strict=True)
    ]
    changes = [about(row, at) for at, row in enumerate(_CHANGES, 8)]
    entries = [*facts, *bonds, loop, promise, constraint]

    truth: dict[str, Ruling] = {kept: "supported" for _, kept, _ in (*entries, *statuses)}
    truth |= dict.fromkeys([*_SCENERY, *(about(_ASIDES, at)[at % 5] for at in range(len(free)))], "unsupported")
    truth |= {after: "contradicted" if "retcons" in faults else "explained" for *_, after in changes}
    for fault, rows in (("contradictions", entries), ("statuses", statuses)):
        truth |= {broken: "contradicted" for *_, broken in rows if fault in faults}
    truth |= {about(_INVENTIONS, at)[at]: "unsupported" for at in range(len(_INVENTIONS)) if "inventions" in faults}
    events = {after: (event,) for _, event, after in changes if "retcons" not in faults}
    passages = [Passage(text=text, events=events.get(text, ())) for text in random.permutation(list(truth)).tolist()]

    beats = [told for _, told in _OUTLINE]
    for at, told in enumerate(beats[::-1] if "outline" in faults else beats):
        passages.insert(at * len(passages) // len(beats), Passage(text=told))
    speakers = dict(zip(free[:2], _MANNERS, strict=True))
    for speaker, manner in zip(speakers, _MANNERS[:: -1 if "voices" in faults else 1], strict=True):
        passages += [Passage(text=manner.format(thing), speaker=speaker) for thing in _THINGS[3:]]

    status_of = {name: status for name, (status, *_) in zip(fixed, _STATUSES, strict=True)}
    canon = Canon(
        simulated=True,
        entities=tuple(Entity(name=name, status=status_of.get(name)) for name in cast),
        relationships=tuple(row[0] for row in bonds),
        facts=tuple(row[0] for row in (*facts, *changes)),
        open_loops=(loop[0],),
        promises=(promise[0],),
        constraints=(constraint[0],),
        outline=tuple(beat for beat, _ in _OUTLINE),
        voices={name: tuple(manner.format(thing) for thing in _THINGS[:3]) for name, manner in speakers.items()},
    )
    entailed = {(entry, kept) for entry, kept, _ in (*entries, *statuses)} | {(row[1], row[2]) for row in changes}
    entailed |= {pair for beat, told in _OUTLINE for pair in ((told, beat), (beat, told))}
    opposed = {(row[0], row[2]) for row in (*entries, *statuses, *changes)} | {(row[0], row[1]) for row in changes}
    return Planted(canon, passages, truth | dict.fromkeys(beats, "supported"), entailed, opposed)
