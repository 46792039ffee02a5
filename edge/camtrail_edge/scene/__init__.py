"""What can be told from a small grey picture, with no detector."""
