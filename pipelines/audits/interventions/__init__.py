"""Changing one thing about an audience, to see whether its answers depend on what they should."""
