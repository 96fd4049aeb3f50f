"""A round's files, in a folder to hand out."""

from pathlib import Path

import polars as pl

from pipelines.audits.labels.archive import newest_audits
from pipelines.audits.labels.guidelines import guidelines
from pipelines.audits.labels.returns import answers_of
from pipelines.audits.labels.rounds import (
    Round,
    RoundDesign,
    Share,
    SheetItem,
    rounds_of,
    write_numbered,
)
from pipelines.audits.labels.sampling import draw_round
from pipelines.audits.labels.workbooks import workbook
from pipelines.errors import InputError
from pipelines.evaluation.context import Evaluation
from pipelines.method.labels.codebook import Codebook, build_codebook
from pipelines.method.text.escaping import without_controls
from pipelines.method.text.masking import mask_contacts
from pipelines.reviews.split import split
from pipelines.store.files import Document, write_atomically
from pipelines.store.handouts import record_handout
from pipelines.store.store import AudienceStore


class RoundFiles(Document):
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


def hand_out(evaluation: Evaluation, order: RoundDesign, folder: Path | None) -> RoundFiles:
    audience_store, name = evaluation.audience_store, evaluation.audience
    with evaluation.locked(), evaluation.store.lock(f"labels-{name}"):
        sides, earlier = split(evaluation.corpus, evaluation.windows), rounds_of(audience_store)
        codebook = build_codebook(sides.training, evaluation.method)
        names = [
            theme.name for theme in codebook.themes if theme.name in order.only or not order.only
        ]
        alike = [each for each in earlier if [theme.name for theme in each.themes] == names]
        asked = next((each for each in alike if each.order == order), None) or draw_round(
            name,
            sides,
            codebook,
            order,
            earlier,
            _informative(audience_store, alike, order, codebook),
        )
        folder = folder or Path(f"labels-{name}-{asked.number}")
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(
                f"{folder} is not an empty folder, and may hold somebody's work; choose another --out."
            )
        quoted = evaluation.corpus.quote(
            [item.version for sheet in asked.sheets.values() for item in sheet]
        )
        texts = {version: mask_contacts(without_controls(text)) for version, text in quoted.items()}
        drawn = {item.review for each in (*earlier, asked) for item in each.items}
        files = {f"{rater}.xlsx": workbook(asked, rater, texts) for rater in order.raters}
        guide = guidelines(name, asked, sides.training, drawn)
        files["guidelines.html"] = guide.page
        on_sheets = {int(item.review) for sheet in asked.sheets.values() for item in sheet}
        record_handout(
            audience_store, "sheets", folder, reviews=tuple(sorted(on_sheets.union(guide.quoted)))
        )
        if asked not in earlier:
            write_numbered(audience_store.rounds, asked)
    for file, content in files.items():
        write_atomically(folder / file, content)
    counts = pl.Series([item.task for item in asked.items])
    items, tones = (int((counts == task).sum()) for task in ("themes", "tone"))
    again = len({item.id for sheet in asked.sheets.values() for item in sheet}) - len(asked.items)
    short = (
        ("--items", items, order.items),
        ("--tones", tones, order.tones),
        ("--again", again, order.again),
    )
    return RoundFiles(
        audience=name,
        round=asked.number,
        fixture=order.fixture,
        folder=str(folder.absolute()),
        sheets={
            f"{rater}.xlsx": sum(item.version in texts for item in sheet)
            for rater, sheet in asked.sheets.items()
        },
        themes=list(asked.headings),
        items=items,
        tones=tones,
        again=again,
        mix=asked.mix,
        warnings=[
            f"{flag} asks for {wanted:,}, and only {got:,} can be drawn."
            for flag, got, wanted in short
            if got < wanted
        ],
    )


def _informative(
    audience_store: AudienceStore, alike: list[Round], order: RoundDesign, codebook: Codebook
) -> list[SheetItem]:
    """The Rasch model's picks that fit this round's columns, and that some of its raters have not yet rated."""
    features, rated = (
        {None, *(feature.name for feature in codebook.features)},
        answers_of(audience_store),
    )
    fitting = {
        item.id: item for each in alike if each.order.scales == order.scales for item in each.items
    }
    picks = [
        name
        for audit in newest_audits(audience_store)[:1]
        for panel in audit.panels
        for name in panel.next_items
    ]
    return [
        fitting[name]
        for name in dict.fromkeys(picks)
        if name in fitting
        and fitting[name].feature in features
        and any((name, rater) not in rated for rater in order.raters)
    ][: order.again]
