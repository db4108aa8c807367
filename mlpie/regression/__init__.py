"""Tables, the regression problem and its models."""
