"""Reading reviews as people have them: any container, any layout, as it was saved."""
