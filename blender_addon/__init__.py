"""Everything that touches Blender's data. Scripts use `api`; the other modules may change."""
