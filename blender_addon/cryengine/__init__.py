"""Spaces from and to CryEngine's `.bspace` and `.comb` files."""
