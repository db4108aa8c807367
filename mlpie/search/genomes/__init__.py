"""Genomes: how genes are made and varied. Genes are JSON, and never change once made."""
