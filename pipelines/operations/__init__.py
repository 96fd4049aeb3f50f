"""Keeping a home in order while nobody is there: the inbox, staleness, clean-up and alerts."""
