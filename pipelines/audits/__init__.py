"""Parts of the method, measured against people."""
