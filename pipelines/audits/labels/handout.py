"""Drawing a round, and writing its workbooks and guidelines to a folder for the raters."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from pipelines.audits.labels.archive import newest_audits
from pipelines.audits.labels.filled_sheets import stored_answers
from pipelines.audits.labels.guidelines import render_guidelines
from pipelines.audits.labels.rounds import (
    Round,
    RoundDesign,
    Share,
    SheetItem,
    rounds_of,
    write_numbered,
)
from pipelines.audits.labels.sampling import draw_round
from pipelines.audits.labels.workbooks import build_workbook
from pipelines.errors import InputError
from pipelines.evaluation.context import Evaluation
from pipelines.method.labels.codebook import Codebook, build_codebook
from pipelines.method.text.escaping import without_controls
from pipelines.method.text.masking import mask_contacts
from pipelines.reviews.split import Split, split
from pipelines.store.files import Document, write_atomically
from pipelines.store.handouts import record_handout
from pipelines.store.store import AudienceStore


class RoundFiles(Document):
    """What `hindcast audit labels sample` wrote."""

    audience: str
    round: int
    fixture: str
    folder: str
    sheets: dict[str, int]
    """How many rows each file has."""
    themes: list[str]
    items: int
    tones: int
    again: int
    mix: dict[str, dict[str, Share]]
    warnings: list[str]


def hand_out(evaluation: Evaluation, design: RoundDesign, folder: Path | None) -> RoundFiles:
    """Write a round's files. A design that was drawn before gives the same round again."""
    audience_store = evaluation.audience_store
    audience = evaluation.audience
    with evaluation.locked(), evaluation.store.lock(f"labels-{audience}"):
        sides = split(evaluation.corpus, evaluation.windows)
        earlier = rounds_of(audience_store)
        round_ = _find_or_draw(evaluation, sides, design, earlier)
        folder = folder or Path(f"labels-{audience}-{round_.number}")
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(
                f"{folder} is not an empty folder, and may hold somebody's work; "
                "choose another --out."
            )

        on_sheets = [item for sheet in round_.sheets.values() for item in sheet]
        quoted = evaluation.corpus.quote([item.version for item in on_sheets])
        texts = {version: mask_contacts(without_controls(text)) for version, text in quoted.items()}
        files = {f"{rater}.xlsx": build_workbook(round_, rater, texts) for rater in design.raters}
        drawn = {item.review for drawn_round in (*earlier, round_) for item in drawn_round.items}
        guidelines = render_guidelines(audience, round_, sides.training, drawn)
        files["guidelines.html"] = guidelines.page

        handed_out = {int(item.review) for item in on_sheets}.union(guidelines.quoted)
        record_handout(audience_store, "sheets", folder, reviews=tuple(sorted(handed_out)))
        if round_ not in earlier:
            write_numbered(audience_store.rounds, round_)
    for name, content in files.items():
        write_atomically(folder / name, content)
    return _describe(audience, round_, folder, texts)


def _find_or_draw(
    evaluation: Evaluation, sides: Split, design: RoundDesign, earlier: list[Round]
) -> Round:
    """The earlier round with this design and these themes, or else a new one."""
    codebook = build_codebook(sides.training, evaluation.method)
    names = [
        theme.name for theme in codebook.themes if theme.name in design.only or not design.only
    ]
    same_themes = [round_ for round_ in earlier if list(round_.headings) == names]
    for round_ in same_themes:
        if round_.order == design:
            return round_
    repeats = _items_to_repeat(evaluation.audience_store, same_themes, design, codebook)
    return draw_round(evaluation.audience, sides, codebook, design, earlier, repeats)


def _items_to_repeat(
    audience_store: AudienceStore, same_themes: list[Round], design: RoundDesign, codebook: Codebook
) -> list[SheetItem]:
    """The earlier items that the Rasch model finds most informative, for `--again`.

    Each must fit the new round's columns, and be new to at least one of its raters.
    """
    audits = newest_audits(audience_store)
    if not audits:
        return []
    informative = [item_id for panel in audits[0].panels for item_id in panel.next_items]
    same_scales = [round_ for round_ in same_themes if round_.order.scales == design.scales]
    candidates = {item.id: item for round_ in same_scales for item in round_.items}
    features = {feature.name for feature in codebook.features}
    answers = stored_answers(audience_store)

    repeats = []
    for item_id in dict.fromkeys(informative):
        item = candidates.get(item_id)
        if item is None or (item.feature is not None and item.feature not in features):
            continue
        if any((item_id, rater) not in answers for rater in design.raters):
            repeats.append(item)
    return repeats[: design.again]


def _describe(audience: str, round_: Round, folder: Path, texts: Mapping[str, str]) -> RoundFiles:
    design = round_.order
    by_task = Counter(item.task for item in round_.items)
    on_sheets = {item.id for sheet in round_.sheets.values() for item in sheet}
    repeated = len(on_sheets) - len(round_.items)
    sizes = (
        ("--items", by_task["themes"], design.items),
        ("--tones", by_task["tone"], design.tones),
        ("--again", repeated, design.again),
    )
    return RoundFiles(
        audience=audience,
        round=round_.number,
        fixture=design.fixture,
        folder=str(folder.absolute()),
        sheets={
            f"{rater}.xlsx": sum(item.version in texts for item in sheet)
            for rater, sheet in round_.sheets.items()
        },
        themes=list(round_.headings),
        items=by_task["themes"],
        tones=by_task["tone"],
        again=repeated,
        mix=round_.mix,
        warnings=[
            f"{flag} asks for {wanted:,}, and only {drawn:,} can be drawn."
            for flag, drawn, wanted in sizes
            if drawn < wanted
        ],
    )
