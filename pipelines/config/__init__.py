"""The settings in `hindcast.toml`, the home folder and the limits on input.

`settings.py` gathers the sections, most of which have a file here, and `loading.py` reads them.
Any package may import this one.
"""
