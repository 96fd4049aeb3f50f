"""What can be computed from one review's words alone."""
