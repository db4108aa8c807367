"""What a person finds readable: features, estimators, pair choice and simulated people."""
