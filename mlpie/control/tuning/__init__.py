"""The search for weighted sums: CMA-ES tunes the weights, and terms are pruned and grown."""
