"""`profile`: whether a whole program is held up by its launches."""
