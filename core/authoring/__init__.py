"""Choosing for the user: which clips make which kind of space, and what fills its gaps."""
