"""One invented review in each known layout."""

import json

TIME, EPOCH, TITLE, TEXT = "2025-07-14T15:02:35Z", 1752505355, "Too slow", "It takes a minute to open"
AUTHOR = "reviewer@example.com"
PLAIN_TIME, PACIFIC = "2025-07-14 15:02:35", "2025-07-14T08:02:35-07:00"
LINK = "https://play.google.com/console/review-details?reviewId={}&corpus=PUBLIC_REVIEWS"


def console(*rows, app="com.example.app"):
    """Each row is (link, submitted, last updated, rating, title, text)."""
    header = (
        "Package Name,App Version Name,Reviewer Language,Device,Review Submit Date and Time,"
        "Review Last Update Date and Time,Star Rating,Review Title,Review Text,Developer Reply Text,Review Link\n"
    )
    lines = (
        f'{app},6.4,en,a52,{first},{last},{stars},{title},"{text}",Thanks,{link}\n'
        for link, first, last, stars, title, text in rows
    )
    return (header + "".join(lines)).encode("utf-16")


def play_api(review_id="r1", text=f"{TITLE}\t{TEXT}"):
    comment = {"text": text, "starRating": 2, "lastModified": {"seconds": str(EPOCH), "nanos": 208000000}}
    comment |= {"appVersionName": "6.4", "reviewerLanguage": "en_GB"}
    reply = {"text": "Thanks", "lastModified": {"seconds": str(EPOCH + 10**6)}}
    comments = [{"userComment": comment}, {"developerComment": reply}]
    return {"reviews": [{"reviewId": review_id, "authorName": AUTHOR, "comments": comments}], "tokenPagination": {}}


def _labelled(values):
    return {name: {"label": value} for name, value in values.items()}


_ENTRY = _labelled(
    {"id": "r1", "im:rating": "2", "im:version": "6.4", "title": TITLE, "content": TEXT, "updated": PACIFIC}
)
_ENTRY |= {"author": _labelled({"name": AUTHOR})}
_ENTRY |= {"link": {"attributes": {"href": "https://itunes.apple.com/gb/review?id=123&type=Software"}}}
_FEED = _labelled({"updated": "2025-08-01T00:00:00-07:00", "title": "Customer Reviews"})
_CONNECT = {"rating": 2, "title": TITLE, "body": TEXT, "createdDate": PACIFIC, "territory": "GBR"}
_APPFOLLOW = (
    "Submission date,AppID,AppName,Country,Review Language,Version,Author,Rating,Title,Review,"
    "Translated review,Updated\n"
    f"{TIME},{{}},Example,gb,en,6.4,{AUTHOR},2,{TITLE},{TEXT},Es dauert,2025-08-01T00:00:00\n"
)
_WHOLE = {"review_id": "r1", "rating": 2, "title": TITLE, "text": TEXT}
_PLAY = _WHOLE | {"platform": "android", "app_version": "6.4"}
_ON_FEED = _WHOLE | {"platform": "ios", "app_version": "6.4", "country": "gb", "app": "123"}
_FOLLOWED = _WHOLE | {"review_id": None, "app_version": "6.4", "country": "gb", "language": "en", "app_name": "Example"}

SAMPLES = [
    # The layout's name, a file, and the review's fields other than its time and those that are null.
    (
        "Play Console",
        console((LINK.format("r1"), "2025-01-01T00:00:00Z", TIME, 2, TITLE, TEXT)),
        _PLAY | {"language": "en", "app": "com.example.app"},
    ),
    ("Play Developer API", play_api(), _PLAY | {"language": "en-gb"}),
    ("Play Developer API", play_api(text=f"\t{TEXT}"), _PLAY | {"language": "en-gb", "title": None}),
    (
        "google-play-scraper (Python)",
        f",reviewId,userName,content,score,reviewCreatedVersion,at,replyContent,repliedAt\n"
        f"0,r1,{AUTHOR},{TEXT},2,6.4,{PLAIN_TIME},Thanks,2025-08-01 00:00:00",
        _PLAY | {"title": None},
    ),
    (
        "google-play-scraper (Node)",
        {"data": [{"id": "r1", "date": TIME, "score": 2, "title": None, "text": TEXT, "version": "6.4"}]},
        _PLAY | {"title": None},
    ),
    (
        "App Store Connect",
        {"data": [{"type": "customerReviews", "id": "r1", "attributes": _CONNECT | {"reviewerNickname": AUTHOR}}]},
        _WHOLE | {"platform": "ios", "country": "gb"},
    ),
    ("Apple's feed", {"feed": _FEED | {"entry": _ENTRY}}, _ON_FEED),
    (
        "Apple's feed",
        {"feed": _FEED | {"entry": [_labelled({"im:name": "Example", "id": "app", "title": "Example"}), _ENTRY]}},
        _ON_FEED | {"app_name": "Example"},
    ),
    (
        "app-store-scraper (Python)",
        f"date,review,rating,isEdited,title,userName\n{PLAIN_TIME},{TEXT},2,False,{TITLE},{AUTHOR}",
        _WHOLE | {"review_id": None, "platform": "ios"},
    ),
    (
        "app-store-scraper (Node)",
        [{"id": "r1", "userUrl": AUTHOR, "score": 2, "title": TITLE, "text": TEXT, "updated": PACIFIC}],
        _WHOLE | {"platform": "ios"},
    ),
    ("AppFollow", _APPFOLLOW.format(123), _FOLLOWED | {"platform": "ios", "app": "123"}),
    ("AppFollow", _APPFOLLOW.format("com.example"), _FOLLOWED | {"platform": "android", "app": "com.example"}),
    (
        "AppFollow",
        "sep=,\nFrom: 2025-01-01,Store: amazon,Ext_id: B01\n" + _APPFOLLOW.format("B01"),
        _FOLLOWED | {"platform": "amazon", "app": "B01"},
    ),
    (
        "Trustpilot",
        "REVIEW ID,review_created_(utc),Review User Email,Review Title,Review Content,Review Stars\n"
        f"r1,{PLAIN_TIME},{AUTHOR},{TITLE},{TEXT},2",
        _WHOLE | {"platform": "trustpilot"},
    ),
    (
        "Trustpilot scrape",
        "id,text,rating,title,experienced,published,source\n"
        f"r1,{TEXT},2,{TITLE},2025-01-01T00:00:00Z,{TIME},https://www.trustpilot.com/review/www.example.com?page=1",
        _WHOLE | {"platform": "trustpilot", "app": "example.com"},
    ),
    (
        "Amazon Reviews",
        json.dumps({"rating": 2.0, "title": TITLE, "text": TEXT, "parent_asin": "B01", "timestamp": EPOCH * 1000}),
        _WHOLE | {"review_id": None, "platform": "amazon", "app": "B01"},
    ),
    (
        "Steam",
        {
            "query_summary": {"review_score": 8},
            "reviews": [
                {"recommendationid": "r1", "author": {"steamid": AUTHOR}, "language": "english", "review": TEXT}
                | {"timestamp_created": EPOCH - 10**6, "timestamp_updated": EPOCH, "voted_up": False}
            ],
        },
        _WHOLE | {"rating": 0, "title": None, "platform": "steam", "language": "en"},
    ),
]
