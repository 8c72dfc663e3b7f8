"""Baking a space's cycles to actions, and naming them."""
