"""Records, messages and their msgpack form: all that a box and central share."""
