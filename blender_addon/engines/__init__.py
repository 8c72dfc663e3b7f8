"""Files for game engines: clips with the skinned mesh, and what plays them."""
