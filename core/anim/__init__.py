"""A rig and its motion as arrays: skeletons, poses, clips, and applying root motion to them."""
