"""Connectors that fetch reviews from the app stores' APIs.

A connector is a module with a `fetch` function, such as `google_play.py`. It requests pages through
`client.Client`, which handles rate limits and retries, and returns them unparsed. The readers then
treat those pages like any JSON export.

To add a store, write its module, add a line to `registry.py`, and add its name to `StoreName` in
`config/sources.py`. Its JSON may also need a layout in `readers/layouts/`.
"""
