"""Ask/tell algorithms and genomes. Nothing here knows a particular problem."""
