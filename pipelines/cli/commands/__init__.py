"""One module for each command. A command parses its arguments, calls a workflow and prints.

To add a command:

1. Write what it does in `workflows/`, and how its result is printed in `cli/display/`.
2. Write the command here. `personas.py` is a short example. Import the workflow and the display
   inside the function: they take a second or two to load, and `--help` must not wait for them.
3. List it in `COMMANDS` in `cli/main.py`, under any heading but "Start here", which stays at five.
4. Describe it in `docs/reference.md`.
"""
