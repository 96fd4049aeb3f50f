"""One module for each command. A command parses its arguments, calls a workflow and prints."""
