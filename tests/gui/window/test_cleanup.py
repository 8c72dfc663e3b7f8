"""From raw takes to checked loops, by the sidebar."""

import bpy
from blendspace.blender_addon import api
from blendspace.blender_addon.checking import last_check
from mannequins import add, mannequin, stretch
from popovers import show


async def test_raw_takes_become_loops_whose_contacts_can_be_edited(ui):
    await ui.new_file()
    with ui.over():
        rig = mannequin()
    for name in ("Walk", "Walk_Left", "Walk_Right", "Run", "Run_Right"):
        add(rig, name, stretch(name, 5, 70))
    await ui.checkpoint()
    await ui.sidebar()
    await ui.click(await ui.find("blendspace.new_space"))
    await ui.screenshot("raw_takes")
    await ui.key("RET")
    await ui.settle()
    assert [example.close_loop for example in ui.space.examples] == [True] * 5

    with ui.over():
        bpy.ops.blendspace.check()
    assert 'mirror "Run_Right"' in last_check(ui.space)["advice"][0]
    await show(ui, "improve")

    detected = api.contacts(ui.space, 0)
    with ui.over():
        bpy.ops.blendspace.edit_contacts("EXEC_DEFAULT", True)
    await ui.screenshot("contacts_on_timeline")
    bpy.context.scene.timeline_markers[0].frame += 2
    with ui.over():
        bpy.ops.blendspace.finish_contacts("EXEC_DEFAULT", True)
    await ui.settle()
    assert api.contacts(ui.space, 0)["toe.L"][0][0] == round(detected["toe.L"][0][0]) + 2
    await show(ui, "contacts")
    await ui.move((700, 600))
    await ui.undo()
    await ui.undo()
    assert api.contacts(ui.space, 0) == detected
    assert not bpy.context.scene.timeline_markers
