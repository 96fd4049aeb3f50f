import pytest

from pipelines.errors import InputError
from pipelines.reviews.ingestion.app_audiences import sort_by_app
from pipelines.reviews.ingestion.ingest import ingest
from tests.builders import NOW, delivered, save


def files(*apps, text="fine"):
    """Each app is (id, name, platform)."""
    header = "date,stars,app_id,app_name,platform,text\n"
    return delivered(
        *(save(header + f"2025-01-01,5,{','.join(app)},{text}\n" * 5, f"{n}.csv") for n, app in enumerate(apps))
    )


FERN_PLAY, FERN_IOS = ("com.fern.wallet", "", "android"), ("123", "Fern: Money", "ios")
MOSS_PLAY, MOSS_IOS = ("org.moss", "", "android"), ("456", "Moss", "ios")


@pytest.mark.parametrize(
    ("apps", "audiences"),
    [
        ([("", "", "ios")], {}),
        ([FERN_PLAY, ("", "", "ios")], {"com-fern-wallet": {"com.fern.wallet"}}),
        ([FERN_PLAY, MOSS_PLAY], {"com-fern-wallet": {"com.fern.wallet"}, "org-moss": {"org.moss"}}),
        ([FERN_PLAY, FERN_IOS], {"fern-money": {"123", "com.fern.wallet"}}),
        ([FERN_PLAY, ("123", "", "ios")], {"com-fern-wallet": {"123", "com.fern.wallet"}}),
        ([FERN_PLAY, MOSS_IOS], {"moss": {"456"}, "com-fern-wallet": {"com.fern.wallet"}}),
        (
            [FERN_PLAY, MOSS_PLAY, FERN_IOS, MOSS_IOS],
            {"fern-money": {"123", "com.fern.wallet"}, "moss": {"456", "org.moss"}},
        ),
        ([FERN_IOS, ("124", "Fern: Money", "ios")], {"fern-money": {"123"}, "124": {"124"}}),
        ([("../../x", "", "ios")], {"x": {"../../x"}}),
    ],
)
def test_files_form_one_audience_unless_they_name_different_apps(store, apps, audiences):
    assert {name: set(keys) - {""} for name, keys in sort_by_app(files(*apps), store).apps.items()} == audiences


def test_reviews_that_mention_the_other_stores_app_join_it_with_a_note(store):
    assignment = sort_by_app(files(("com.oldname", "", "android"), MOSS_IOS, text="I like Moss"), store)
    assert list(assignment.apps) == ["moss"]
    assert "taken for one app" in assignment.notes[0]


def test_an_app_returns_to_the_audience_that_was_chosen_for_it(store):
    ingest(store, "wallet", files(FERN_PLAY), now=NOW)
    assert list(sort_by_app(files(FERN_PLAY, MOSS_PLAY), store).apps) == ["wallet", "org-moss"]
    assert "pools reviews of com.fern.wallet, org.moss" in ingest(store, "wallet", files(MOSS_PLAY), now=NOW).notes[-1]


def test_reviews_that_could_be_of_either_app_are_refused(store):
    with pytest.raises(InputError, match=r"2\.csv has reviews that name no app"):
        sort_by_app(files(FERN_PLAY, MOSS_PLAY, ("", "", "ios")), store)
    with pytest.raises(InputError, match="21 apps"):
        sort_by_app(files(*((f"com.app{n}", "", "android") for n in range(21))), store)


def test_every_row_of_a_shared_file_goes_to_one_audience(store):
    rows = "2025-01-01,5,a.a\n2025-01-01,5,b.b\n2025-01-02,5,b.b\nsoon,5,b.b\nsoon,5,c.c\nsoon,5,\n"
    delivery = delivered(save("date,stars,appId\n" + rows))
    receipts = [
        ingest(store, name, delivery.of_apps(apps), now=NOW) for name, apps in sort_by_app(delivery, store).apps.items()
    ]
    assert [(each.audience, each.added, each.rejected) for each in receipts] == [("a-a", 1, 2), ("b-b", 2, 1)]
