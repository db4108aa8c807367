"""What a study collected, for its owners: the live view, exclusions, results and exports."""
