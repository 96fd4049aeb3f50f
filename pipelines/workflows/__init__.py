"""What a user does, written once for the command line and the Python API."""
