"""How a column of an asset is documented."""

from typing import NamedTuple


class Column(NamedTuple):
    name: str
    type: str
    description: str
