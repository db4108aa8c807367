"""The records and the pages that all problems share: runs, their logs, and their results."""
