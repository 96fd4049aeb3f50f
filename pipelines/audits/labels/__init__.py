"""Theme and tone labels, measured against people's."""
