"""The CPU time of every feature, through the pages, the command and Python."""
