"""One loop for every problem: a search, an estimator and a person, paced by answers."""
