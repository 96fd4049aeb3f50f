"""The Dagster assets. They only present the work of `evaluation/`, `reviews/` and `audits/`."""
