"""The media type of each kind of file on the site."""

_MEDIA = {
    "html": "text/html",
    "css": "text/css",
    "gz": "application/gzip",
    "json": "application/json",
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "svg": "image/svg+xml",
    "xml": "application/atom+xml",
}


def media_type(path: str) -> str | None:
    return _MEDIA.get(path.rpartition(".")[2])
