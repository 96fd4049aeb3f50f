'''The export layouts that Hindcast recognises by their columns.

To add a layout:

1. Write one file in this folder. `steam.py` is the shortest real example, and `layout.py`
   describes every option.

       """Acme's review export."""

       from pipelines.reviews.readers.layouts.layout import Layout

       REVIEWS = Layout(
           name="Acme",
           signatures=[("acme_id", "verdict", "posted")],
           columns={"review_id": ("acme_id",), "rating": ("verdict",), "created_at": ("posted",)},
           platform="acme",
       )

2. Import the file in `registry.py`, and add the line `acme.REVIEWS,` to `LAYOUTS`.
3. Add one invented review to `SAMPLES` in `tests/reviews/readers/samples.py`. A test fails until
   every layout has one.

A layout works in every file format. Try `hindcast ingest FILE --dry-run` first: a file whose
columns are already matched correctly by name needs no layout.
'''
