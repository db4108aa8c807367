"""What only workers run. The web process never imports it."""
