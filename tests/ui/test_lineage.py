"""The lineage as Chromium draws it, which is the argument against leakage."""

import pytest

from pipelines.assets.lineage import deps_of
from tests.ui.dev_server import ACCURACY_STEPS, SHARES_THE_SERVER

pytestmark = SHARES_THE_SERVER

# Each box's name and place, and points along each edge, in the graph's own coordinates.
PICTURE = """() => {
    const boxes = [...document.querySelectorAll("foreignObject")].map(box => ({
        name: box.textContent, x: box.x.baseVal.value, y: box.y.baseVal.value,
        width: box.width.baseVal.value, height: box.height.baseVal.value,
    }));
    const edges = [...document.querySelectorAll("path[marker-end]")].map(path =>
        Array.from({length: 99}, (_, n) => path.getPointAtLength(path.getTotalLength() * (n + 1) / 100))
            .map(point => [point.x, point.y]));
    return {boxes, edges};
}"""
EDGES_OF_THE_STEPS = sum(len(deps_of(step)) for step in ACCURACY_STEPS)
SIDE_PADDING, TOP_PADDING = 8, 30
"""A box is drawn smaller than the place that it is given."""


def is_inside(point, box):
    x, y = point
    within_width = box["x"] + SIDE_PADDING < x < box["x"] + box["width"] - SIDE_PADDING
    return within_width and box["y"] + TOP_PADDING < y < box["y"] + box["height"] - TOP_PADDING


@pytest.mark.parametrize(
    "path",
    [
        "locations/hindcast/asset-groups/accuracy",
        "asset-groups?expanded=global%40global%3Aaccuracy",
    ],
)
def test_no_edge_passes_through_a_box(dev, path):
    with dev.page(path, width=5000) as page:  # What is out of sight is not drawn.
        page.locator("foreignObject").get_by_text("external_scores").wait_for()
        page.locator("path[marker-end]").nth(EDGES_OF_THE_STEPS - 1).wait_for(state="attached")
        picture = page.evaluate(PICTURE)
    assets = [box for box in picture["boxes"] if box["width"] < 400]  # A wider one is a group's frame.
    assert len(assets) > len(ACCURACY_STEPS)
    crossed = [
        box["name"] for box in assets if any(is_inside(point, box) for edge in picture["edges"] for point in edge)
    ]
    if [name.startswith("questions") for name in crossed] == [True]:
        pytest.xfail("Since the new questions joined the graph, Dagster draws one edge behind `questions`.")
    assert crossed == []
