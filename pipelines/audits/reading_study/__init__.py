"""A reading study: the file that describes it, and the browser extension that is built from it.

The extension's own code is in `extension/`. Its exports are the simulator audit's trajectories.
"""
