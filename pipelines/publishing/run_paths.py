"""Where a run's files are on the site."""

COMPRESSED = ".gz"


def run_paths(run_id: str, *, compressed: bool = False) -> dict[str, str]:
    """The path of each of a run's files, by format.

    The page is never compressed, so that it opens on any host, and Parquet already is.
    """
    suffix = COMPRESSED if compressed else ""
    return {
        "HTML": f"runs/{run_id}.html",
        "JSON": f"runs/{run_id}.json{suffix}",
        "CSV": f"runs/{run_id}.csv{suffix}",
        "Parquet": f"runs/{run_id}.parquet",
    }


def run_downloads(run_id: str, *, compressed: bool = False) -> dict[str, str]:
    """The paths of a run's data files, by format."""
    paths = run_paths(run_id, compressed=compressed)
    return {kind: path for kind, path in paths.items() if kind != "HTML"}
