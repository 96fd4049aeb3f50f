"""Filling a store quickly, and reading the site that is drawn from it."""

import datetime as dt
import json
from html.parser import HTMLParser

from pipelines.config.settings import Settings
from pipelines.publishing.site import publish
from pipelines.scoring.archive import store_outcome
from tests.builders import AS_OF, NOW, evaluate, load, reviews

SECRET = "zebra crossing"
SMALL = reviews((40, 100, 5, f"{SECRET}, write to me@example.com"), (30, 1, 1, "a"), (10, 1, 5, "a"))


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.text, self.tags, self.links, self.ids, self.scripts = "", [], [], set(), []
        self._inside = None
        self.feed(source if isinstance(source, str) else source.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self._inside = tag
        self.links += [value for name, value in attributes if name in ("href", "src") and value != "data:,"]
        self.ids |= {value for name, value in attributes if name == "id"}

    def handle_endtag(self, tag):
        self._inside = None

    def handle_data(self, data):
        if self._inside == "script":
            self.scripts.append(data)
        elif self._inside != "style":
            self.text += data


def store_run(store, audience="app", age=0, chosen=None, **changes):
    run = evaluate(store, chosen, audience, AS_OF - dt.timedelta(age)).model_copy(update=changes)
    return store_outcome(store.for_audience(audience), run, experiment=run.experiment)


def small_run(store, audience="app"):
    load(store, SMALL, audience)
    return store_run(store, audience)


def published(home, now=NOW, **settings):
    publish(home, Settings.model_validate(settings), now)
    return document(home, "report.json")


def document(home, path):
    return json.loads((home.site / "accuracy" / path).read_bytes())


def page_of(home, folder):
    """The page in a folder of the site, such as "labels"."""
    return home.site / "accuracy" / folder / "index.html"


def files(home):
    root = home.site / "accuracy"
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def mentions(home, *words):
    """The files whose names or contents have any of the words."""
    return [name for name, content in files(home).items() if any(w.encode() in name.encode() + content for w in words)]
