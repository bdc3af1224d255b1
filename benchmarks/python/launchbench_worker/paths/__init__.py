"""The Python paths, a file each."""
