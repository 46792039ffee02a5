"""Activity graphs: their form, and finding them in the index."""
