"""The tables of figures in the manual."""
