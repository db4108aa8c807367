"""Controllers for robots and environments, as a problem of the app."""
