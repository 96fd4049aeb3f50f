"""The pipeline itself: the steps that turn raw reviews into a score. Start with `steps.py`."""
