"""The history in a store, and the verdicts on it: compare, changes and check."""
