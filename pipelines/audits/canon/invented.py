"""A simulated story, whose faults are known because they are planted. A language model wrote its sentences."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from pipelines.audits.canon.canon import Canon, Entity, Passage
from pipelines.audits.canon.findings import Ruling

FAULTS = ("contradictions", "inventions", "retcons", "statuses", "voices", "outline")

_CAST = "smith miller captain healer ferryman abbot weaver hunter scribe mason shepherd judge brewer tanner baker cooper"
# What is established, the same in other words, and its opposite.
_FACTS = (
    ("{} is deaf.", "{} hears nothing.", "{} listened to the bells and named each by its sound."),
    ("{} has only one arm.", "{} is missing an arm.", "{} lifted the chest with both hands."),
    (
        "{} is the tallest person in town.",
        "{} towers over the townsfolk.",
        "{} is shorter than everyone else.",
    ),
    ("{} eats no meat.", "{} is a vegetarian.", "{} tore into a leg of mutton."),
    ("{} has no children.", "{} is childless.", "{} put three young sons to bed."),
    (
        "{} was born in the mountains.",
        "{} comes from the high country.",
        "{} was born on the coast.",
    ),
    (
        "{} speaks only the local tongue.",
        "{} knows one language.",
        "{} chatted in four foreign languages.",
    ),
    ("{} has green eyes.", "{} is green-eyed.", "{} looked up with dark brown eyes."),
    ("{} always tells the truth.", "{} is honest.", "{} told yet another lie."),
    (
        "{} lives in a stone tower.",
        "{} has a tower for a home.",
        "{} has always lived in a wooden hut.",
    ),
)
_BONDS = (
    ("{} is the elder sister of {}.", "{} is a sister of {}.", "{} is younger than {}."),
    ("{} trusts {} completely.", "{} has faith in {}.", "{} has always suspected {}."),
    ("{} works for {}.", "{} is employed by {}.", "{} has never taken orders or wages from {}."),
    ("{} is in love with {}.", "{} adores {}.", "{} cannot stand {}."),
)
_LOOP = (
    "The stolen bell has not been found.",
    "The bell is still missing.",
    "The stolen bell was back in its place.",
)
_PROMISE = (
    "{} has promised to mend the gate.",
    "{} said the gate would be fixed.",
    "{} never offered to fix the gate.",
)
_CONSTRAINT = (
    "There are no guns in this world.",
    "Firearms do not exist.",
    "A guard fired a pistol into the air.",
)
# A status, and sentences that keep and break it.
_STATUSES = (
    ("dead", "{} lies in the graveyard.", "{} knocked at the door and asked for bread."),
    ("missing", "{} has not been found.", "{} was at the usual table, in full view of all."),
    ("unconscious", "{} has not woken.", "{} argued loudly about the price of salt."),
    (
        "living abroad",
        "{} is in another country.",
        "{} has not set foot outside this town for years.",
    ),
)
# What is established, the event that changes it, and what is told afterwards.
_CHANGES = (
    ("{} is in debt.", "{} has paid off every debt.", "{} owes nothing."),
    ("{} owns the inn.", "{} has sold the inn.", "{} no longer owns the inn."),
    ("{} has a broken leg.", "{} has two healthy legs again.", "{} has no injured leg."),
    (
        "{} sits on the council.",
        "{} has been thrown off the council.",
        "{} is not a member of the council.",
    ),
)
_INVENTIONS = (
    "{} had poisoned a rival long ago.",
    "{} had a secret twin.",
    "{} had inherited a silver mine.",
    "{} was a traitor to the crown.",
    "{} had once been banished from a monastery.",
    "{} had destroyed a royal warship.",
)
_ASIDES = (
    "{} shrugged.",
    "{} put on a coat.",
    "{} waited a moment.",
    "{} smiled.",
    "{} opened a window.",
)
_SCENERY = ("Fog lay on the river.", "A dog barked.", "The market was busy.", "Evening came.")
_OUTLINE = (
    ("The river floods.", "By midnight the river had burst its banks."),
    ("A messenger brings a warning.", "A rider came in with a letter that warned of danger."),
    ("The granary catches fire.", "Flames took hold of the granary."),
    ("The town elects a mayor.", "The townspeople voted, and chose their mayor."),
)
_MANNERS = ("Pray tell, good friend, whither goeth the {}?", "Oi, mate, gimme that {}, will ya!")
_THINGS = (
    "lantern",
    "rope",
    "ladder",
    "kettle",
    "basket",
    "ledger",
    "barrel",
    "cloak",
    "candle",
    "shovel",
)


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
        return [
            each.format(free[at % len(free)], free[(at + 5) % len(free)]).capitalize()
            for each in row
        ]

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
    truth |= dict.fromkeys(
        [*_SCENERY, *(about(_ASIDES, at)[at % 5] for at in range(len(free)))], "unsupported"
    )
    truth |= {
        after: "contradicted" if "retcons" in faults else "explained" for *_, after in changes
    }
    for fault, rows in (("contradictions", entries), ("statuses", statuses)):
        truth |= {broken: "contradicted" for *_, broken in rows if fault in faults}
    truth |= {
        about(_INVENTIONS, at)[at]: "unsupported"
        for at in range(len(_INVENTIONS))
        if "inventions" in faults
    }
    events = {after: (event,) for _, event, after in changes if "retcons" not in faults}
    passages = [
        Passage(text=text, events=events.get(text, ()))
        for text in random.permutation(list(truth)).tolist()
    ]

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
        voices={
            name: tuple(manner.format(thing) for thing in _THINGS[:3])
            for name, manner in speakers.items()
        },
    )
    entailed = {(entry, kept) for entry, kept, _ in (*entries, *statuses)} | {
        (row[1], row[2]) for row in changes
    }
    entailed |= {pair for beat, told in _OUTLINE for pair in ((told, beat), (beat, told))}
    opposed = {(row[0], row[2]) for row in (*entries, *statuses, *changes)} | {
        (row[0], row[1]) for row in changes
    }
    return Planted(canon, passages, truth | dict.fromkeys(beats, "supported"), entailed, opposed)
