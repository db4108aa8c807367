"""The kinds of problem, each with its pages, forms and background tasks."""
