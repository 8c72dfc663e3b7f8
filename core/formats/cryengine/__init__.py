"""CryEngine's `.bspace` and `.comb` files. Values here are the engine's: metres, seconds and radians."""
