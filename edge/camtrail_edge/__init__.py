"""The box: video in, committed records out."""
