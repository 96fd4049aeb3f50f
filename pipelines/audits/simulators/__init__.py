"""Simulators of single users, measured against what those users were logged doing."""
