"""What participants read: the pages' texts in each language, and researchers' Markdown."""
