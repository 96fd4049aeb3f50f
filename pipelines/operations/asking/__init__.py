"""Putting a question to an audience that is built from all its reviews. `answering` does it."""
