"""The door between Blender's rigs and actions and the arrays of `core`."""
