"""A locomotion set that is quick to export."""

from blendspace.blender_addon import api
from mannequins import add


def small_set(rig):
    """Return the whole space of a set that has only a start, a walk and a stop, none with a range to speak of."""
    actions = [add(rig, name) for name in ("Idle", "Walk")]
    api.add_preset(rig, "locomotion_set", actions, space_name="Set")
    spaces = rig.blend_spaces.spaces
    for name in ("Set Speed by Strafe", "Set Step Rotation"):
        spaces[name].axes[0].kind = "slope"  # It is then no state.
    return api.find_space("Set", rig)
