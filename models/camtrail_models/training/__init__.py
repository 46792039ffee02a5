"""Training and export of the bundled models. Nothing outside this folder imports torch."""
