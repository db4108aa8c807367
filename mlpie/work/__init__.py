"""What workers do, and how work reaches them."""
