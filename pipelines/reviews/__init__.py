"""Reading reviews, merging their edits and splitting them by time."""
