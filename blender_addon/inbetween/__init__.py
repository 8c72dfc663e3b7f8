"""In-betweening on Blender's actions."""
