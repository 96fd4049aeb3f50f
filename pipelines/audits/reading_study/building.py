"""Building the extension: a copy of its code, with one study's texts in `study.js`."""

import json
import re
from pathlib import Path
from typing import Any

from pipelines.audits.reading_study.study import Chapter, ReadingStudy, Story
from pipelines.bundled import EXTENSION
from pipelines.errors import InputError
from pipelines.store.files import digest, write_atomically

SAMPLE = EXTENSION / "sample.toml"

_SOURCE = EXTENSION / "src"
_STUDY_FILE = "study.js"
_LICENCES = {"public-domain": "public-domain", "author-consent": "licensed"}
_WRAPPED_LINE_LENGTHS = range(50, 131)
_ENDS_A_SENTENCE = re.compile(r"[.!?…。！？][\W_]*$")
_WORDS_A_MINUTE = 240
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
"""Thai, Japanese and Chinese have no spaces, so two of their characters count as a word."""


def build_extension(study: ReadingStudy, folder: Path) -> None:
    """Write the extension into a folder that is new, is empty or holds the study's last build."""
    _refuse_foreign_files(folder, study)
    # JSON is valid JavaScript. This file comes first, since it marks the folder as a build.
    module = f"{_header(study)}export default {json.dumps(_study(study), indent=1)};\n"
    write_atomically(folder / _STUDY_FILE, module.encode())
    for path in _SOURCE.iterdir():
        if path.suffix in (".js", ".html", ".css"):
            write_atomically(folder / path.name, path.read_bytes())
    manifest = json.loads((_SOURCE / "manifest.json").read_bytes())
    manifest["name"] = " ".join(study.title.split())
    write_atomically(folder / "manifest.json", json.dumps(manifest, indent=2).encode())


def _header(study: ReadingStudy) -> str:
    return f"// Written by `hindcast extension` for the study {json.dumps(study.id)}.\n"


def _refuse_foreign_files(folder: Path, study: ReadingStudy) -> None:
    """The folder is handed to volunteers, and a browser keeps one study's log under its path."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file; give --out a new folder.")
    names = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
    study_file = folder / _STUDY_FILE
    if study_file.is_file() and study_file.read_bytes().startswith(_header(study).encode()):
        names -= {_STUDY_FILE, *(path.name for path in _SOURCE.iterdir())}
    if names:
        raise InputError(
            f"{folder} holds {min(names)}, which is no part of this study's extension; "
            "move that away, or give --out a new folder."
        )


def _study(study: ReadingStudy) -> dict[str, Any]:
    """The study in the form that `extension/types.d.ts` describes."""
    terms = {
        "id": study.id,
        "title": study.title,
        "researcher": study.researcher,
        "contact": study.contact,
        "purpose": _paragraphs(study.purpose),
    }
    return terms | {
        "terms": digest(json.dumps(terms)),
        "idleSeconds": study.idle_seconds,
        "stories": [_story(story) for story in study.stories],
    }


def _story(story: Story) -> dict[str, Any]:
    titles = {chapter.id: chapter.title for chapter in story.chapters}
    leads_to = story.continuations()

    def described(chapter: Chapter) -> dict[str, Any]:
        labels = {choice.chapter: choice.label for choice in chapter.choices}
        return {
            "item": f"{story.id}/{chapter.id}",
            "title": chapter.title,
            "paragraphs": _paragraphs(chapter.text),
            "tags": list(dict.fromkeys([*story.tags, *chapter.tags])),
            "length": _reading_seconds(chapter.text),
            "continuations": [
                {"item": f"{story.id}/{target}", "label": labels.get(target, titles[target])}
                for target in leads_to[chapter.id]
            ],
        }

    return story.model_dump(include={"id", "title", "author", "language"}) | {
        "licence": _LICENCES[story.licence],
        "chapters": [described(chapter) for chapter in story.chapters],
    }


def _paragraphs(text: str) -> list[str]:
    """Each line is a paragraph, except that the lines of a wrapped one are joined."""
    paragraphs: list[str] = []
    for block in re.split(r"\n\s*\n", text):
        lines = [line.strip() for line in block.splitlines()]
        paragraphs += [" ".join(lines)] if _is_wrapped(lines) else lines
    return paragraphs


def _is_wrapped(lines: list[str]) -> bool:
    """Whether the lines fill a usual width, and one breaks off within a sentence."""
    broken = lines[:-1]
    have_usual_width = all(len(line) in _WRAPPED_LINE_LENGTHS for line in broken)
    return have_usual_width and not all(map(_ENDS_A_SENTENCE.search, broken))


def _reading_seconds(text: str) -> float:
    spaced, unspaced_characters = _UNSPACED.subn(" ", text)
    words = len(spaced.split()) + unspaced_characters / 2
    return round(60 * words / _WORDS_A_MINUTE, 2)
