"""The default search: NSGA-II whose offspring are bred and fitted in compiled code."""
