"""What the public functions return: one result type for each, and how they are displayed."""
