"""In-betweening from the Dope Sheet, in a window."""

import bpy
from driver import turns
from mannequins import add, mannequin
from playback import curves_of, play


async def test_the_dope_sheet_fills_between_keys_and_makes_a_transition_with_undo(ui):
    await ui.new_file()
    with ui.over():
        rig = mannequin()
    walk, run = add(rig, "Walk"), add(rig, "Run")
    play(rig, walk, [1])
    for curve in curves_of(walk):
        for point in curve.keyframe_points:
            point.select_control_point = point.select_left_handle = point.select_right_handle = point.co.x in (8, 20)
    chosen, sheet = rig.blend_spaces.inbetween, ui.area
    chosen.first, chosen.second = walk, run
    await ui.checkpoint()
    sheet.type = "DOPESHEET_EDITOR"
    await turns(3)
    sheet.spaces.active.show_region_ui, sheet.spaces.active.dopesheet.show_only_selected = True, False
    await ui.move((sheet.x + sheet.width // 2, sheet.y + sheet.height - 100))
    sidebar = ui.region("UI", sheet)
    await ui.until(lambda: sidebar.width > 1)

    with ui.over(area=sheet):
        bpy.ops.blendspace.inbetween("EXEC_DEFAULT", True)
        bpy.ops.action.view_all()
    assert bpy.data.objects["Mannequin"].animation_data.action.name == "Walk_filled"
    await turns(2)
    with ui.over(area=sheet):
        bpy.ops.wm.call_menu(name="DOPESHEET_MT_key")
    await ui.screenshot("inbetween")
    await ui.key("ESC")
    with ui.over(area=sheet):
        bpy.ops.blendspace.transition("EXEC_DEFAULT", True)
    assert bpy.data.objects["Mannequin"].animation_data.action.name == "Walk_to_Run"
    for _ in range(2):
        await ui.key("Z", ctrl=True)
    assert bpy.data.objects["Mannequin"].animation_data.action.name == "Walk"
    assert bpy.data.actions.keys() == ["Run", "Walk"]
