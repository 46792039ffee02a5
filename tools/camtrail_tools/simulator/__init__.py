"""A seeded site with ground truth, as records or as footage of drawn figures."""
