"""Feet: which bones they are, when they are planted, and keeping them so."""
