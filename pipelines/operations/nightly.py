"""Which audiences a night begins with."""

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.operations.inbox import folders
from pipelines.store.store import Store


def intakes(home: Home, settings: Settings) -> dict[str, bool]:
    """Each audience that has reviews of its own or may get some, and whether it has a source to pull."""
    pulled = {source.audience for source in settings.sources}
    return {name: name in pulled for name in sorted({*Store(home.store).audiences(), *pulled, *folders(home)})}
