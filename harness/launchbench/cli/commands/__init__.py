"""The commands. All are imported at every start, so they import what is slow only when they run."""
