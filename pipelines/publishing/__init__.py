"""The report and the site, drawn from stored runs alone."""
