"""How Hindcast keeps its data: immutable files, made current by replacing a small pointer file.

`store.py` names every file and folder, `files.py` reads and writes them safely, and `queries.py`
runs the SQL in `sql/`.
"""
