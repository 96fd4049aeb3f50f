"""Reading reviews from the files that people have, in any format and layout.

**To support another export layout,** add one file to `layouts/` and one line to
`layouts/registry.py`. `layouts/__init__.py` has an example. To recognise another word in column
names, add it to `column_vocabulary.py`.

`read_files.py` is the entry point. Each file passes through three stages:

1. **Bytes to a `Table` of text.** `containers.py` detects the format, and calls `delimited.py`,
   `json_records.py`, `parquet.py` or `workbook.py`. `file_limits.py` bounds the work.
2. **Columns to fields.** `column_mapping.py` follows the user's `--map`, then a known layout, and
   then `column_choice.py`, which weighs each column's name and values.
3. **Text to a typed `Export`.** `normalise.py` parses times (`times.py`), ratings (`ratings.py`)
   and facets (`facets.py`), and sets aside the rows that `rejection.py` finds unusable.

`sheets.py` reuses the first stage for small tables that are not reviews, such as surveys.
"""
