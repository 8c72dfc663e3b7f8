"""Pictures of the sidebar's closed panels."""

import bpy


async def show(ui, *panels, prefix="panel"):
    """Open these panels as popovers, since Blender offers no way to unfold them in the sidebar, and picture each."""
    for panel in panels:
        await ui.move((500, 960))
        with ui.over("UI"):
            bpy.ops.wm.call_panel(name=f"BLENDSPACE_PT_{panel}")
        await ui.screenshot(f"{prefix}_{panel}")
        await ui.key("ESC")
