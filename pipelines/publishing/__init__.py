"""The report and the site, which are drawn from stored runs alone.

A publication goes through these modules in order:

    view       what this reader may see of the store
    report     the figures, as the JSON that other sites read
    pages      each page, rendered from the templates in `reports/`
    documents  every file of the site, by its path
    site       writes those files to a new build, and swaps it in

To add a section to a page:

1. Write it as a macro in `reports/parts/`. `baselines.html` is a short example.
2. Import it, call it and link to it in `reports/findings.html`, which is the outline of
   `latest.html`, `audience.html` and `run.html`. For just one of them, use its `detail` and
   `contents` blocks. The front page, `index.html`, shows 800 words at most, so give a new subject a
   page of its own through `pages.TOPICS`.
3. A macro reads its figures from a `page.Page`. Work out a new figure in `breakdown.py` or
   `report.py`, so that the JSON has it too. A sentence that the terminal also prints belongs in
   `wording.py` or `verdict_wording.py`.
4. An audience's page is reused while its fingerprint is unchanged. If the section shows anything
   that is not in that audience's JSON, add it to `shown` in `pages.audience_page`.

To add a file to the site, add its path and a function that returns its bytes to
`documents.changing_documents`, and a new extension to `media.py`. It is then published, served and
verified like the others.

The docstrings of the models in `report`, `breakdown` and `trust` are published, as the descriptions
in `report.schema.json`. A long one is written as adjacent strings, to keep line breaks out of it.
"""
