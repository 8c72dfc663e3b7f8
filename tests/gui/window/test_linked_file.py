"""A linked CryEngine file, followed by Blender's own timer."""

import bpy
from blendspace.blender_addon import api
from blendspace.panels.cryengine import BLENDSPACE_PT_cryengine as Panel

TEXT = """<ParaGroup>
 <Dimensions><Param Name="MoveSpeed" Min="0.5" Max="6" Cells="23"/></Dimensions>
 <ExampleList><Example AName="walk"/><Example AName="run"/><Example AName="stand_tac_dash_rifle_3p"/></ExampleList>
 <Blendable><Face p0="0" p1="1"/><Face p0="1" p1="2"/></Blendable>
</ParaGroup>"""


async def test_saving_a_linked_file_changes_the_space_and_a_broken_save_shows_why(ui, tmp_path):
    await ui.demo()
    path = tmp_path / "move.bspace"
    path.write_text(TEXT)
    with ui.over():
        bpy.ops.blendspace.import_bspace(filepath=str(path), link=True)
    path.write_text(TEXT.replace('"run"', '"jog"'))
    await ui.until(lambda: ui.space.examples[1].name == "Jog")
    path.write_text(TEXT.replace('p1="2"', 'p1="7"'))
    await ui.until(lambda: ui.space.cryengine.error)
    assert set(api.evaluate(ui.space, {"speed": 2})["weights"]) == {"Walk", "Jog"}

    # An open copy of the panel, on a tab of its own, needs no scrolling.
    shown = type("TEST_PT_open", (Panel.__base__,), {"bl_label": "CryEngine", "bl_category": "Test"})
    shown.draw_space, shown.draw_header_preset = Panel.draw_space, Panel.draw_header_preset
    bpy.utils.register_class(shown)
    try:
        await ui.sidebar()
        await ui.sidebar("Test")
        await ui.screenshot("cryengine")
        await ui.find("blendspace.match_clips")
    finally:
        bpy.utils.unregister_class(shown)
