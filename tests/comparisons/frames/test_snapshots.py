"""Writing a snapshot to a bundle, and restoring it."""

import hashlib
import json
import random
import socket
import tomllib
import zipfile
from pathlib import Path

import pytest

from pipelines.cli.main import main
from pipelines.comparisons.frames import bundle, record
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.publishing.documents import changing_documents, frame_documents
from pipelines.publishing.view import whole_view
from pipelines.scoring import run as scoring
from pipelines.store.store import Store
from tests.builders import NOW, app_reviews, load, save
from tests.publishing.reading import Page, mentions


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("origin") / "home")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home.root.parent)
        load(Store(home.store), app_reviews(600))
        save('[personas]\ncount = 3\n[alerts]\nwebhook = "https://example.com/secret"', home.settings)
        assert main(["frame", "snapshot", "b.zip", "--home", str(home.root)]) == 0
    return home, home.root.parent / "b.zip"


def rewritten(source, change):
    """A bundle that somebody made on purpose: its checksums all fit."""
    with zipfile.ZipFile(source) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(files.pop("manifest.json"))
    change(files)
    manifest["files"] = {
        name: {"sha256": hashlib.sha256(each).hexdigest(), "bytes": len(each)} for name, each in files.items()
    }
    with zipfile.ZipFile("made.zip", "w") as archive:
        for name, content in (files | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
        archive.comment = bytes(64)
    bundle.seal(Path("made.zip"))
    return Path("made.zip")


@pytest.mark.slow
def test_a_restored_snapshot_reproduces_every_figure_and_says_where(hindcast, home, origin):
    (manifest,) = hindcast("frame", "restore", origin[1], "--json").documents
    done = hindcast("run", "--json")
    (run,), published = done.documents, json.loads(origin[0].report.read_bytes())["record"]
    recorded = json.loads((origin[0].site / f"accuracy/runs/{run['run_id']}.json").read_bytes())
    assert (done.status, "is reproduced" in done.last_words, len(run["personas"])) == (0, True, 3)
    assert all(run[name] == recorded[name] for name in ("holdout", "summary", "questions", "leak_alarm", "themes"))
    assert (run["frame"], run["slice"]["bundle_id"]) == ("snapshot", manifest["bundle_id"])
    assert (run["slice"]["restored"]["home"], run["slice"]["restored"]["host"]) == (
        str(home.root),
        socket.gethostname(),
    )
    assert (published["bundle_id"], published["ndam"]) == (manifest["bundle_id"], pytest.approx(run["summary"]["ndam"]))
    assert f"{published['ndam']['audience']:.3f}</b>, on reviews of app, frozen as of" in home.front_page.read_text()
    assert "secret" not in home.settings.read_text()

    hindcast("audit", "retrieval")
    inside = whole_view(home, Settings(), NOW)
    documents = changing_documents(inside)
    page = Page("".join(documents[f"{topic}/index.html"]().decode() for topic in ("frames", "retrieval")))
    assert all(words in page.text for words in ("1. local engine, 3 personas", "Hybrid by category", "dropped concept"))
    assert f"runs/{run['run_id']}.html" in {link.removeprefix("../") for link in page.links} & set(
        frame_documents(inside)
    )

    save(f'[report]\npublic_experiments = ["{run["run_id"]}"]', "public.toml")
    hindcast("publish", "--config", "public.toml")
    assert not mentions(home, str(home.root))
    hindcast("publish", "--config", save("[audiences.app]\nprivate = true", "private.toml"))
    hindcast("publish", "--config", "public.toml")  # Saying nothing does not undo that.
    assert not mentions(home, run["run_id"])
    assert "only in the frame snapshot@1" in hindcast("personas").last_words
    assert hindcast("erase", "app-7", "--json").documents[0]["in_frames"] == ["snapshot@1"]
    assert "has lost a review" in hindcast("run").err


def test_other_figures_from_the_same_method_fail(hindcast, origin, monkeypatch):
    hindcast("frame", "restore", origin[1])
    monkeypatch.setattr(scoring, "SEED", 1)
    done = hindcast("run")
    assert (done.status, "does not reproduce" in done.last_words, "summary.interval" in done.last_words) == (
        1,
        True,
        True,
    )


def test_one_flipped_byte_anywhere_is_refused_whole(home, origin):
    content = origin[1].read_bytes()
    for at in (0, 10, *random.Random(0).sample(range(len(content)), 40), *range(-110, 0, 7), -1):
        flipped = bytearray(content)
        flipped[at] ^= 1
        with pytest.raises(InputError, match="does not fit its checksum"):
            bundle.restore(save(bytes(flipped)), home, NOW)
        assert not home.root.exists()


@pytest.mark.parametrize(
    "name", ["../out.json", "audiences/../../../../out.json", "ABSOLUTE", "hindcast.toml", "a\\..\\b"]
)
def test_a_path_that_no_snapshot_has_is_refused_whole(home, origin, tmp_path, name):
    made = rewritten(
        origin[1], lambda files: files.update({name.replace("ABSOLUTE", str(tmp_path / "out.json")): b"{}"})
    )
    with pytest.raises(InputError, match="may lead outside the home"):
        bundle.restore(made, home, NOW)
    assert list(tmp_path.iterdir()) == [made.absolute()]


@pytest.mark.parametrize(
    "name", ["frame.json", "record.json", "audiences/app/reviews.json", "audiences/app/frozen/labels.parquet"]
)
def test_a_changed_or_missing_file_is_refused_although_the_checksums_were_made_again(home, origin, name):
    for change in (lambda files: files.pop(name), lambda files: files.update({name: b'{"batches": ["../x"]}'})):
        with pytest.raises(InputError, match="nothing was restored"):
            bundle.restore(rewritten(origin[1], change), home, NOW)
    assert bundle.restore(rewritten(origin[1], lambda files: None), home, NOW)[0].label == "snapshot@1"


def test_a_figure_that_does_not_follow_from_its_counts_is_refused(home, origin):
    def flatter(files):
        (name,) = (each for each in files if each.startswith("record/"))
        run = json.loads(files[name])
        del run["checksum"]
        run["questions"][0]["ndam"]["audience"] = 1
        files[name] = json.dumps(run).encode()

    with pytest.raises(InputError, match="do not follow from its counts"):
        bundle.restore(rewritten(origin[1], flatter), home, NOW)


def test_neither_a_bundle_nor_a_home_is_written_over(hindcast, origin):
    before = origin[1].read_bytes()
    assert "never replaced" in hindcast("frame", "snapshot", origin[1], "--home", origin[0].root).last_words
    assert "is not empty" in hindcast("frame", "restore", origin[1], "--home", origin[0].root).last_words
    assert origin[1].read_bytes() == before


def test_a_models_settings_come_back_without_its_address():
    llm = {"model": 'a "b".c', "base_url": "http://127.0.0.1:9/v1", "temperature": 0.5, "repeats": 2}
    llm["models"] = {llm["model"]: {"knowledge_cutoff": "2024-01-01", "input_price": 1e-05}}
    settings = Settings.model_validate({"personas": {"engine": "llm"}, "llm": llm})
    again = Settings.model_validate(tomllib.loads(record.settings_toml(record.configuration_of(settings))))
    assert again.llm == settings.llm.model_copy(update={"base_url": None})
    assert again.personas == settings.personas
