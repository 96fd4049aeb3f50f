import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from pipelines.audits.agreement.agreement import alpha, measure_agreement
from tests.audits.raters import from_grid, in_categories, on_a_scale
from tests.builders import save, workbook

STATISTICS = ("krippendorff_alpha", "fleiss_kappa", "cohen_kappa", "cohen_kappa_linear", "pabak", "cronbach_alpha")
EMOTIONS = "Joy,Trust,Fear,Surprise,Sadness,Disgust,Anger,Anticipation,Neutral,Reject"


@pytest.fixture
def agreement(hindcast):
    return lambda file, *flags: hindcast("audit", "agreement", file, "--json", *flags).documents[0]


def measured(grid, level="nominal", handling="pairs"):
    return measure_agreement(from_grid(grid), level, handling, [])


@pytest.mark.parametrize(
    ("level", "value"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849), ("ratio", 0.797)]
)
def test_krippendorffs_published_alphas(agreement, real_data, level, value):
    found = agreement(real_data / "labelled/krippendorff_4x12.csv", "--level", level)["krippendorff_alpha"]
    assert round(found["value"], 3) == value
    assert found["interval"][0] < value < found["interval"][1]


def test_fleiss_published_kappa(agreement, real_data):
    found = agreement(real_data / "labelled/fleiss1971_diagnoses.csv")["fleiss_kappa"]
    assert (round(found["value"], 3), found["band"]) == (0.430, "moderate")


def test_motgers_published_kappas(agreement, real_data):
    flags = "--label", EMOTIONS, "--where", "iteration=3", "--where", "rater_kind!=llm"
    pairs = agreement(real_data / "labelled/motger_emotion_ratings.csv", *flags)["pairs"]
    assert {" ".join(pair["raters"]): round(pair["kappa"]["value"], 4) for pair in pairs} == {
        "Ann_1 Ann_3": 0.6538,
        "Ann_1 Ann_5": 0.6076,
        "Ann_3 Ann_5": 0.5480,
    }


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
def test_alpha_matches_the_reference_library_when_ratings_are_missing(level):
    random = np.random.default_rng(1)
    grid = (on_a_scale(random, 40, 4)[1] - 1) ** 2
    grid[random.random(grid.shape) < 0.3] = np.nan
    assert alpha(from_grid(grid), level).value == pytest.approx(krippendorff.alpha(grid.T, level_of_measurement=level))


def test_the_other_coefficients_match_the_reference_libraries():
    grid = on_a_scale(np.random.default_rng(2), 80, 4)[1]
    everyone, two = measured(grid), measured(grid[:, :2])
    assert everyone.fleiss_kappa.value == pytest.approx(fleiss_kappa(aggregate_raters(grid)[0]))
    assert everyone.cronbach_alpha.value == pytest.approx(4 / 3 * (1 - grid.var(axis=0).sum() / grid.sum(axis=1).var()))
    ours = [two.cohen_kappa, two.cohen_kappa_linear, two.cohen_kappa_quadratic]
    theirs = [cohen_kappa_score(*grid.T[:2], labels=range(1, 8), weights=w) for w in (None, "linear", "quadratic")]
    assert [each.value for each in ours] == pytest.approx(theirs)


def test_a_dominant_category_is_noted_beside_pabak():
    found = measured(np.array([[0, 0]] * 90 + [[0, 1]] * 4 + [[1, 0]] * 4 + [[1, 1]] * 2, float))
    assert (found.pabak.value, found.cohen_kappa.band) == (pytest.approx(0.84), "fair")
    assert "“0” is 94% of the ratings" in found.pabak.note


@pytest.mark.parametrize(("shares", "raters"), [((0.5, 0.3, 0.2), 3), ((0.96, 0.04), 2)])
def test_the_interval_holds_the_true_agreement_even_of_a_rare_label(shares, raters):
    grids = (in_categories(random, 60, raters, shares=shares)[1] for random in np.random.default_rng(3).spawn(80))
    estimates = [alpha(from_grid(grid), "nominal") for grid in grids]
    intervals = [estimate.interval for estimate in estimates if estimate.interval]
    assert 0.9 <= np.mean([low <= 0.8**2 <= high for low, high in intervals]) < 1


def test_a_dash_is_missing_only_among_numbers_and_a_raters_case_does_not_matter(agreement):
    signs = agreement(save("item,rater,label,seconds\n1,Ana,+,0:12\n1,b,-,3\n2,ana,-,\n2,b,-,4"))
    assert (signs["ratings"], signs["raters"], signs["observed_agreement"]) == (4, 2, 0.5)
    numbers = agreement(save("item,Judge,b\n1,1,-\n2,2,2\n3,1,1"), "--raters", "judge,b")
    assert (numbers["ratings"], numbers["notes"]) == (5, ["Read as missing: “-” (1)."])


def test_perfect_agreement_on_few_items_is_not_certain():
    few, many = (measured(np.tile([[0.0, 0], [1, 1]], (times, 1))).cohen_kappa for times in (5, 200))
    assert (few.value, many.value) == (1, 1)
    assert few.interval[0] < 0.5 < 0.97 < many.interval[0] < 1


@pytest.mark.parametrize(("ratings", "reason"), [("a,b\nx,x\nx,x", "do not vary"), ("a,b\n1,\n,2", "two ratings")])
def test_an_undefined_coefficient_is_null_with_a_reason(agreement, ratings, reason):
    found = agreement(save(ratings))
    assert all(found[name]["value"] is None and found[name]["reason"] for name in STATISTICS)
    assert reason in found["krippendorff_alpha"]["reason"]


@pytest.mark.parametrize(("share", "advice"), [(0.02, "complete"), (0.12, "pairs"), (0.3, "impute"), (0.6, "alpha")])
def test_the_advice_follows_how_much_is_missing(share, advice):
    random = np.random.default_rng(4)
    grid = in_categories(random, 100, 5)[1]
    grid[random.random(grid.shape) < share] = np.nan
    assert measured(grid, handling="complete").missing.recommended == advice


@pytest.mark.parametrize(("level", "simulate"), [("nominal", in_categories), ("interval", on_a_scale)])
def test_each_way_of_handling_missing_ratings_comes_near_the_complete_figure(level, simulate):
    random = np.random.default_rng(5)
    grid = simulate(random, 200, 3)[1]
    whole = measured(grid, level).krippendorff_alpha
    grid[random.random(grid.shape) < 0.25] = np.nan
    found = {handling: measured(grid, level, handling) for handling in ("complete", "alpha", "impute")}
    for each in (each.krippendorff_alpha for each in found.values()):
        assert each.value == pytest.approx(whole.value, abs=0.06)
        assert np.ptp(each.interval) > np.ptp(whole.interval)
    assert found["complete"].shared_units == (~np.isnan(grid)).all(axis=1).sum()
    assert (found["alpha"].fleiss_kappa.value, found["impute"].fleiss_kappa.note) == (None, None)


def test_every_layout_of_the_same_ratings_gives_the_same_figures(agreement):
    grid = on_a_scale(np.random.default_rng(6), 12, 3)[1].astype(int).tolist()
    long = [(f"i{at:02}", rater, label) for at, row in enumerate(grid) for rater, label in zip("abc", row, strict=True)]
    files = [
        save("item,rater,label\n" + "\n".join(f"{i},{r},{label}" for i, r, label in long), "long.csv"),
        save("Label;Annotator;Item ID\n" + "\n".join(f"{n},0;{r};{i}" for i, r, n in long[::-1]), "reversed.csv"),
        save(workbook(s=[["case", "text", *"ABC"], *([f"i{at:02}", "=1", *row] for at, row in enumerate(grid))]), "w"),
    ]
    first, *others = ([agreement(file, "--level", "ordinal")[name] for name in STATISTICS] for file in files)
    assert others == [first, first]


def test_disputes_are_ranked_by_distance_on_a_scale(agreement):
    file = save("item,a,b,c\nnear,low,mid,mid\nfar,low,HIGH,high\nsame,mid,mid,NA")
    disputed = agreement(file, "--level", "ordinal", "--order", "low,mid,high")["disputed"]
    assert [(each["item"], each["labels"]) for each in disputed] == [
        ("far", {"low": 1, "high": 2}),
        ("near", {"low": 1, "mid": 2}),
    ]
    assert disputed[0]["disagreement"] == pytest.approx(4 / 3)


def test_one_raters_second_rating_is_a_correction(agreement):
    found = agreement(save("item,rater,label\n1,a,x\n1,b,y\n2,a,y\n2,b,y\n1,b,x"))
    assert (found["ratings"], found["cohen_kappa"]["value"], "replaces 1 " in found["notes"][0]) == (4, 1, True)


@pytest.mark.parametrize(
    ("ratings", "flags", "words"),
    [
        ("item,rater,label\n1,a,x\n2,a,y", (), "only one rater"),
        ("item,rater,joy\n1,a,1\n1,b,0", (), "pass --label with one of"),
        ("item,rater,label\n1,a,x\n,b,y", (), "line 3: it has no item"),
        ("item,a,b\n1,good,2", ("--level", "interval"), "'good' is no number"),
        ("item,a,b\n1,good,bad", ("--order", "bad,fine"), "'good' is not in --order"),
        ("item,a,b\n1,-1,2", ("--level", "ratio"), "starts at 0"),
        ("item,a,b\n1,1,2", ("--where", "a=7"), "no row whose a is '7'"),
    ],
)
def test_unusable_ratings_are_refused_with_what_to_do(hindcast, ratings, flags, words):
    finished = hindcast("audit", "agreement", save(ratings), *flags)
    assert (finished.status, words in finished.last_words) == (2, True), finished.err
