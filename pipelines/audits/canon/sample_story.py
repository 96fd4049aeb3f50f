"""A simulated story with planted faults, for --sample and for testing judges.

A language model wrote its sentences.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from pipelines.audits.canon.canon import Canon, Entity, Passage
from pipelines.audits.canon.findings import Ruling

FAULTS = ("contradictions", "inventions", "retcons", "statuses", "styles", "outline")

_CAST = (
    "smith miller captain healer ferryman abbot weaver hunter "
    "scribe mason shepherd judge brewer tanner baker cooper"
)
# Each row has an established sentence, a paraphrase of it, and a contradiction of it. So do the
# relationships, the open loop, the promise and the constraint.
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
_RELATIONSHIPS = (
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
# Each row has a status, a sentence that fits it, and a sentence that contradicts it.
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
# Each row has an established sentence, an event that changes it, and a claim about the result.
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
# Each row has a beat of the outline, and a sentence that tells it.
_OUTLINE = (
    ("The river floods.", "By midnight the river had burst its banks."),
    ("A messenger brings a warning.", "A rider came in with a letter that warned of danger."),
    ("The granary catches fire.", "Flames took hold of the granary."),
    ("The town elects a mayor.", "The townspeople voted, and chose their mayor."),
)
_STYLES = ("Pray tell, good friend, whither goeth the {}?", "Oi, mate, gimme that {}, will ya!")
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
class SampleStory:
    """A canon and its passages, with the answers that a perfect judge would give."""

    canon: Canon
    passages: list[Passage]
    truth: dict[str, Ruling]
    """The correct ruling on each claim."""
    entailments: set[tuple[str, str]]
    """Every pair of a premise and a hypothesis that it entails."""
    contradictions: set[tuple[str, str]]
    """Every pair of a premise and a hypothesis that contradicts it."""


def sample_story(faults: Collection[str] = FAULTS, seed: int = 0) -> SampleStory:
    """Write a story with these kinds of fault. The seed casts the parts and orders the passages."""
    random = np.random.default_rng(seed)
    cast = [f"the {role}" for role in random.permutation(_CAST.split())]
    # A character with a status, such as being dead, takes no other part.
    with_status, active = cast[: len(_STATUSES)], cast[len(_STATUSES) :]

    def fill(templates: tuple[str, ...], part: int) -> list[str]:
        first, second = active[part % len(active)], active[(part + 5) % len(active)]
        return [template.format(first, second).capitalize() for template in templates]

    facts = [fill(row, part) for part, row in enumerate(_FACTS)]
    relationships = [fill(row, part) for part, row in enumerate(_RELATIONSHIPS, 3)]
    changes = [fill(row, part) for part, row in enumerate(_CHANGES, 8)]
    loop, promise, constraint = (fill(row, 11) for row in (_LOOP, _PROMISE, _CONSTRAINT))
    entries = [*facts, *relationships, loop, promise, constraint]
    status_of = {}
    statuses = []
    for name, (status, fitting, contradicting) in zip(with_status, _STATUSES, strict=True):
        status_of[name] = status
        sentences = (f"{name} is {status}.", fitting.format(name), contradicting.format(name))
        statuses.append([sentence.capitalize() for sentence in sentences])

    truth: dict[str, Ruling] = {same: "supported" for _, same, _ in (*entries, *statuses)}
    asides = [fill(_ASIDES, part)[part % len(_ASIDES)] for part in range(len(active))]
    truth |= dict.fromkeys([*_SCENERY, *asides], "unsupported")
    events = {}
    for _, event, result in changes:
        if "retcons" in faults:
            truth[result] = "contradicted"
        else:
            truth[result] = "explained"
            events[result] = (event,)
    if "contradictions" in faults:
        truth |= {opposite: "contradicted" for _, _, opposite in entries}
    if "statuses" in faults:
        truth |= {opposite: "contradicted" for _, _, opposite in statuses}
    if "inventions" in faults:
        truth |= {fill(_INVENTIONS, part)[part]: "unsupported" for part in range(len(_INVENTIONS))}
    claims = random.permutation(list(truth)).tolist()
    passages = [Passage(text=claim, events=events.get(claim, ())) for claim in claims]

    tellings = [telling for _, telling in _OUTLINE]
    truth |= dict.fromkeys(tellings, "supported")
    if "outline" in faults:
        tellings.reverse()
    for number, telling in enumerate(tellings):
        passages.insert(number * len(passages) // len(tellings), Passage(text=telling))

    canon_lines = {}
    spoken_styles = _STYLES[::-1] if "styles" in faults else _STYLES
    for speaker, own_style, spoken_style in zip(active[:2], _STYLES, spoken_styles, strict=True):
        canon_lines[speaker] = tuple(own_style.format(thing) for thing in _THINGS[:3])
        lines = [spoken_style.format(thing) for thing in _THINGS[3:]]
        passages += [Passage(text=line, speaker=speaker) for line in lines]

    canon = Canon(
        simulated=True,
        entities=tuple(Entity(name=name, status=status_of.get(name)) for name in cast),
        relationships=tuple(row[0] for row in relationships),
        facts=tuple(row[0] for row in (*facts, *changes)),
        open_loops=(loop[0],),
        promises=(promise[0],),
        constraints=(constraint[0],),
        outline=tuple(beat for beat, _ in _OUTLINE),
        voices=canon_lines,
    )
    entailments = set()
    contradictions = set()
    for established, same, opposite in (*entries, *statuses):
        entailments.add((established, same))
        contradictions.add((established, opposite))
    for established, event, result in changes:
        entailments.add((event, result))
        contradictions |= {(established, event), (established, result)}
    for beat, telling in _OUTLINE:
        entailments |= {(beat, telling), (telling, beat)}
    return SampleStory(canon, passages, truth, entailments, contradictions)
