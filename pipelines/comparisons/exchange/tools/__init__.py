"""A reader for each tool whose files of answers are more than a plain table."""
