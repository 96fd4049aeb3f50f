"""How the local engine answers a question outside the families, or why it will not."""
