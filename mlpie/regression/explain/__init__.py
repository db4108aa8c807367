"""What a fitted model means and how far it can be trusted, for pages, reports and notebooks."""
