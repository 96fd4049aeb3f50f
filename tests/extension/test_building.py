"""Checking a study's file, and building the extension from it."""

import json
import re
from pathlib import Path

import pytest

from pipelines.audits.reading_study.study_file import MAX_BYTES
from tests.builders import save

STUDY = """\
id = "cafe"
title = "Café stories"
researcher = "The library"
contact = "The front desk"
purpose = "To learn how people read."

[[stories]]
id = "key"
title = "The Key"
author = "Anonymous"
licence = "public-domain"
tags = ["mystery"]

[[stories.chapters]]
id = 1
title = "The Door"
tags = ["quiet", "mystery"]
text = '''
One two three four five six seven eight nine ten and then the line
breaks.

A verse,
And another.
'''

[[stories.chapters]]
id = "fork"
title = "The Hall"
text = "四个汉字"
choices = [{ label = "Go up", chapter = "attic" }, { label = "Go down", chapter = "cellar" }]

[[stories.chapters]]
id = "attic"
title = "The Attic"
text = "One line.\\nAnother line."
ending = true

[[stories.chapters]]
id = "cellar"
title = "The Cellar"
text = "The end."
"""


def built(folder="extension-cafe"):
    return json.loads(Path(folder, "study.js").read_text().partition("export default")[2].rstrip(";\n"))


def test_a_study_is_built_with_its_texts_tags_lengths_and_continuations(hindcast):
    (summary,) = hindcast("extension", save(STUDY, "study.toml"), "--json").documents
    assert summary == {"folder": str(Path("extension-cafe").absolute()), "stories": 1, "chapters": 4, "choices": 1}
    door, hall, attic, cellar = built()["stories"][0]["chapters"]
    assert door == {
        "item": "key/1",
        "title": "The Door",
        "paragraphs": [
            "One two three four five six seven eight nine ten and then the line breaks.",
            "A verse,",
            "And another.",
        ],
        "tags": ["mystery", "quiet"],
        "length": 4.75,
        "continuations": [{"item": "key/fork", "label": "The Hall"}],
    }
    assert (hall["length"], [each["label"] for each in hall["continuations"]]) == (0.5, ["Go up", "Go down"])
    assert (attic["paragraphs"], attic["continuations"], cellar["continuations"]) == (
        ["One line.", "Another line."],
        [],
        [],
    )


def test_the_manifest_asks_for_storage_alone(hindcast):
    assert "5 chapters and 1 choice" in hindcast("extension", "--sample").out
    manifest = json.loads(Path("extension-sample/manifest.json").read_text())
    assert (manifest["manifest_version"], manifest["permissions"]) == (3, ["storage"])
    assert not [key for key in manifest if re.search("host|content_scripts|optional|extern|web_access|update", key)]
    assert manifest["content_security_policy"]["extension_pages"].startswith("default-src 'none';")


@pytest.mark.parametrize(
    "as_saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace('"quiet", "mystery"', '"ＱＵＩＥＴ", " Mystery."').encode(),
        lambda text: text.replace("é", "e\u0301").encode(),
        lambda text: (
            text.replace('licence = "public-domain"', 'license = "Public Domain"')
            .replace('"attic" }', '" attic" }')
            .encode()
        ),
    ],
)
def test_a_file_as_people_save_it_builds_the_same(hindcast, as_saved):
    Path("saved.toml").write_bytes(as_saved(STUDY))
    hindcast("extension", save(STUDY, "clean.toml"), "--out", "clean")
    hindcast("extension", "saved.toml")
    assert built() == built("clean")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('licence = "public-domain"', "", 'story 1: licence must be "public-domain" or "author-consent"'),
        ('"public-domain"', '"all rights reserved"', "leave out a story that is neither"),
        ('contact = "The front desk"', "", "study.toml: contact is missing"),
        ('title = "The Hall"', 'titel = "The Hall"', "story 1, chapter 2: 'titel' is not a key here; .* title"),
        ('text = "The end."', 'text = " "', "chapter 4: text is wrong: it is empty"),
        ('text = "The end."', 'text = "."\nidle_seconds = 9', "idle_seconds belongs to the whole study"),
        ('text = "The end."', 'text = "."\nlanguage = "fr"', "language belongs to the story"),
        ('tags = ["mystery"]', 'tags = "mystery"', "tags is a list"),
        ('"The Door"', "“The Door”", "not valid TOML.*line 16.*straight quotes"),
        ('"Café stories"', f'"{"a" * 76}"', "title is wrong.*75"),
        ('id = "cellar"', 'id = "attic"', "2 chapters have the id 'attic'"),
        ('id = "key"', 'id = "a/b"', "slash"),
        ('chapter = "cellar"', 'chapter = "celar"', "'fork' leads to 'celar', which is not"),
        ('chapter = "cellar"', 'chapter = "attic"', "two different chapters"),
        (', chapter = "cellar"', "", "chapter 2, choice 2: chapter is missing"),
        ("ending = true", "", "'attic' would run on into 'cellar'"),
        ("ending = true", 'ending = true\nnext = "cellar"', "only one of next, choices and ending"),
        ('"Go down"', '"Go up"', "2 choices have the label"),
        ('{ label = "Go up", chapter = "attic" }', '"attic"', "choice 1: write it as { label"),
        ('[[stories.chapters]]\nid = "cellar"', 'id = "cellar"', "start each chapter with"),
        ("ending = true", 'next = "attic"', "leads to itself"),
        ("id = 1", 'id = 1\nnext = "attic"', "no reader can reach the chapter 'fork'"),
        ("ending = true\n\n[[stories.chapters]]", "next = 1\n[[stories.chapters]]\nnext = 1", "leads to no ending"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_built(hindcast, old, new, words):
    finished = hindcast("extension", save(STUDY.replace(old, new), "study.toml"))
    assert (finished.status, Path("extension-cafe").exists()) == (2, False)
    assert re.search(words, finished.last_words)


def test_an_unreadable_file_is_refused(hindcast):
    Path("old.toml").write_bytes(STUDY.encode("cp1252", "replace"))
    Path("huge.toml").write_bytes(b" " * (MAX_BYTES + 1))
    for name, words in (
        ("old.toml", "save it as UTF-8"),
        ("huge.toml", "over 20 MiB"),
        ("none.toml", "check its path"),
    ):
        assert words in hindcast("extension", name).last_words


def test_only_an_earlier_build_is_written_over(hindcast):
    theirs = save("{}", "other/manifest.json")
    assert (hindcast("extension", "--sample", "--out", "other").status, theirs.read_text()) == (2, "{}")
    hindcast("extension", save(STUDY.replace("Café", "Old"), "study.toml"))
    assert (hindcast("extension", save(STUDY, "study.toml")).status, built()["title"]) == (0, "Café stories")
    assert hindcast("extension", "--sample", "--out", "extension-cafe").status == 2
    save("{}", "extension-cafe/reading-log.json")
    assert "holds reading-log.json" in hindcast("extension", "study.toml").last_words


def test_a_branch_does_not_run_on_into_another_that_began_earlier(hindcast):
    later = "".join(f'[[stories.chapters]]\nid = "{name}"\ntitle = "."\ntext = "."\n' for name in ("roof", "drain"))
    interleaved = STUDY.replace("ending = true", 'next = "roof"') + 'next = "drain"\n' + later
    assert "'roof' would run on into 'drain'" in hindcast("extension", save(interleaved)).last_words


def test_the_study_in_the_docs_builds(hindcast):
    page = (Path(__file__).parents[2] / "docs/reading-study.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    assert "3 chapters and 1 choice" in hindcast("extension", save(example, "study.toml")).out
