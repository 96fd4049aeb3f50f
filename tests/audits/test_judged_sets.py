import pytest

from pipelines.audits.retrieval.judged_set_files import read_judgements
from pipelines.audits.retrieval.subjects import load_judged_set
from pipelines.errors import InputError
from tests.builders import save, workbook

CORPUS = "app_id,review_id,text\na,1,sync fails\na,2,great\nb,3,sync works"


@pytest.mark.parametrize(
    "content",
    [
        "q 0 a 2\nq 0 b 1\n\nq\tQ0\tc\t0\r\nq 0 d -1\n",
        "query_id,review_id,judgement\nq,a,1.0\nq,b,5E-01\nq,c,0\nq,d,0\nq,e,",
        "Query ID;Doc ID;Relevance\nq;a;Relevant\nq;b;0,5\nq;c;irrelevant\nq;d;NO",
        "query_id,review_id,judge,second_judge\nq,a,Y,Y\nq,b,Y,N\nq,c,N,\nq,d,N,\nq,d,N,",
        [
            {"query-id": "q", "corpus-id": name, "score": grade}
            for name, grade in zip("abcd", (3, 1, 0, 0), strict=True)
        ],
        workbook(one=[["qid", "docid", "rel"], ["q", "a", 1], ["q", "b", 0.5], ["q", "c", 0], ["q", "d", 0]]),
    ],
    ids=range(6),
)
def test_judgements_are_read_in_any_usual_form(content):
    assert read_judgements(save(content)).grades == {"q": {"a": 1, "b": 0.5, "c": 0, "d": 0}}


def test_a_query_is_searched_for_in_its_own_app_and_stray_judgements_are_counted():
    judgements = save("query_id,app_id,query,review_id,judge\nq,a,sync,1,Y\nq,a,sync,3,Y", "judged.csv")
    subject = load_judged_set(save(CORPUS), None, judgements)
    assert (subject.collections["a"].keys, subject.judgements.grades) == (["1", "2"], {"q": {"1": 1}})
    assert subject.warnings[0].startswith("1 of 2 judgements")


@pytest.mark.parametrize(
    ("corpus", "judgements", "cure"),
    [
        (CORPUS, "q 0 1 1", "--concepts FILE"),
        (CORPUS, "q 0 1 1\nq 0 2 5", "nothing would be irrelevant"),
        (CORPUS, "q 0 1 1\nq 0 2", "line 2: it is not"),
        (CORPUS, "query_id,query,review_id,judge\nq,sync,1,maybe", "line 2: its judgement is 'maybe'"),
        (CORPUS, "query_id,query,review_id,judge\nq,sync,9,Y", "check its ids"),
        (CORPUS, "query_id,query,review_id,judge\nq,sync,1,Y\nq,other,2,Y", "already that of another concept"),
        (CORPUS, "query_id,app_id,query,review_id,judge\nq,c,sync,1,Y", "no review of the app 'c'"),
        (CORPUS + "\na,1,other", "query_id,query,review_id,judge\nq,sync,1,Y", "already that of another review"),
        ("review_id,stars\n1,5", "query_id,query,review_id,judge\nq,sync,1,Y", "has no text"),
    ],
)
def test_a_set_that_cannot_be_scored_says_why(corpus, judgements, cure):
    with pytest.raises(InputError, match=cure):
        load_judged_set(save(corpus, "corpus.csv"), None, save(judgements, "judged.txt"))
