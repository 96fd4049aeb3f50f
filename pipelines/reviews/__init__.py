"""Everything that happens to reviews before a model sees them.

1. `connectors/` fetches pages of reviews from the app stores.
2. `readers/` turns an export file, or those pages, into a table with the canonical columns.
   To support another export layout, start at `readers/layouts/__init__.py`.
3. `ingestion/` merges that table into an audience's stored reviews.
4. `corpus.py` opens the stored reviews.
5. `split.py` divides them by time into `TrainingReviews` and `HeldOutReviews`.

`insufficient.py` explains why a split cannot be scored, and `warnings.py` reports signs of missing
data. `sample.py` generates the invented reviews of the sample apps.
"""
