"""Statistics of ratings: how well raters agree, how each one behaves, and how many are needed."""
