"""Files for games: the blend table, clips with the skinned mesh, and what plays them."""
