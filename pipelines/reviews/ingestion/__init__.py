"""Adding reviews to an audience's store, and taking them out again.

Start at `ingest.py`. It asks `merging.py` which rows are new, writes those as one batch, and then
replaces the audience's `register.py` document, which makes the batch current in one atomic step.

- Before an ingest, `app_audiences.py` and `mixed_apps.py` decide which audience a file joins.
- During the merge, `repeated_rows.py` drops rows that one file gives twice, `duplicates.py`
  recognises stored reviews from another source, and `tombstones.py` keeps erased reviews out.
- `pulling.py` ingests what a connector fetched, and `receipt.py` is what an ingest reports.
- `undoing.py` and `erasing.py` remove reviews, and share `removal.py`.

In these tables, `review` is a hash that identifies a review across edits (its *key*), `version` is
a hash of one state of it, and `review_id` is the id that its source gave it, if any.
"""
