"""The exported page, played in Chromium. Motion is measured from the bones that it draws."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.editing import spaces
from blendspace.core.formats import three
from browser import THREE, Browser, serving
from mannequins import TOES, add, mannequin
from mathutils import Vector
from playback import take_action
from pytest import approx
from walkers import bend, cycle, played, walker

GAITS = ["Idle", "Walk", "Jog", "Run", "Walk_Left", "Walk_Right", "Run_Left", "Run_Right"]
WALKER = ["Root", "Hips", "Arm.L"]


@pytest.fixture(scope="module")
def chromium():
    started = Browser()
    yield started
    started.close()


@pytest.fixture
def show(chromium, tmp_path, monkeypatch):
    """Export a space and open it. No test may leave an error in the console, or a request for anything else."""
    monkeypatch.setenv("BLENDSPACE_THREE", str(THREE))
    with serving(tmp_path) as url:

        def opened(space, warp=False, **window):
            api.export(space, tmp_path / "a page", "web", notes=True, warp=warp, force=True)
            chromium.open(url + "a%20page/", **window)
            assert chromium.run("return document.getElementById('message').hidden")
            return chromium

        yield opened
    assert chromium("problems") == []


def gaits(names=GAITS, axes=("speed", "turn_rate"), **options):
    rig = mannequin()
    return api.new_space(rig, [add(rig, name) for name in names], list(axes), **options)


def travel(page, root="Root", seconds=3, fps=60):
    """Return the root's speed and the rate at which its path bends, once the request has settled."""
    page.play(1.5)
    steps = np.diff(page.play(seconds, [root], fps)[:, 0], axis=0)
    bearings = np.unwrap(np.arctan2(steps[:, 1], steps[:, 0]))
    bending = np.polyfit(np.arange(len(steps)) / fps, np.degrees(bearings), 1)[0]
    return np.linalg.norm(steps, axis=1).sum() / seconds, bending


def ask(page, **values):
    page.run(f"player.ask({values}); player.restart()")


def test_a_gamepad_changes_the_pose_and_the_speed(show):
    space = gaits()
    space.warp.enabled = False
    top = api.describe(space)["axes"][0]["max"]
    api.set_request(space, {"speed": 0, "turn_rate": 0})
    page = show(space)

    def stride():
        return np.linalg.norm(np.diff(page.play(1.5, TOES), axis=1), axis=-1).max()

    page.hold(left=(0.1, -0.08))  # A worn stick does not rest at zero.
    assert travel(page, "root")[0] < 1e-3
    standing = stride()
    page.hold(left=(0, -1))
    assert travel(page, "root")[0] == approx(top / 2, rel=0.01)
    assert stride() > 2 * standing
    page.hold(left=(0, -1), trigger=0.5)
    assert travel(page, "root")[0] == approx(0.75 * top, rel=0.01)
    page.hold(left=(-0.6, -0.8), trigger=1)
    assert travel(page, "root")[1] > 10

    page.hold()
    page.play(3)
    assert travel(page, "root")[0] < 1e-3
    camera = "page.draw(); return page.stage.camera.position.toArray()"
    before = page.run(camera)
    page.hold(right=(1, 0))
    assert np.ptp(page.play(0.5, ["root"]), axis=0).max() < 1e-3
    assert np.linalg.norm(np.subtract(page.run(camera), before)) > 2


def test_it_travels_as_asked_at_any_frame_rate_with_planted_feet(show):
    page = show(gaits())
    for speed, turn, fps in [(0.8, 0, 60), (1.7, -25, 144), (2.3, 12, 60), (3.4, 30, 24)]:
        ask(page, speed=speed, turn_rate=turn)
        found = travel(page, "root", fps=fps)
        assert found[0] == approx(speed, rel=0.01)
        assert found[1] == approx(turn, abs=0.5)
        # Each toe is down for more than a fifth of the time. Moved at the wrong pace, it is never slow.
        slides = np.linalg.norm(np.diff(page.play(3, TOES)[..., :2], axis=0), axis=-1) * 60
        assert np.quantile(slides, 0.1, axis=0).max() < 0.1 * speed


@pytest.mark.parametrize("on", ["Root", "Hips"])
def test_at_an_example_its_bones_go_where_blender_plays_them(show, on):
    rig = walker(root=on == "Root", centimetres=True)
    actions = [cycle(rig, f"Go{speed}", speed, turn=10 * speed, sway=0.03 * (on == "Hips"), on=on) for speed in (1, 3)]
    space = api.new_space(rig, actions, ["speed"])
    api.set_request(space, {"speed": api.describe(space)["examples"][1]["position"]["speed"]})
    bones = [bone.name for bone in rig.data.bones]
    drawn = show(space).play(1, bones, fps=30)
    truth = played(rig, actions[1], bones)[..., :3, 3]
    # The page starts at its origin, facing +X. The rig faces -Y.
    drawn = drawn[..., [1, 0, 2]] * [1, -1, 1]
    assert np.abs(drawn - truth).max() < 0.002


def test_a_rig_whose_root_is_far_below_its_feet_stands_on_the_ground(show):
    rig = mannequin()
    actions = [add(rig, name) for name in ("Idle", "Walk")]
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones["root"].translate(Vector((0, 0, -1)))
    bpy.ops.object.mode_set(mode="OBJECT")
    assert 0 <= show(api.new_space(rig, actions, ["speed"])).play(1, TOES)[..., 2].min() < 0.06


def test_skinned_bones_match_blenders_and_the_page_opens_from_a_file(show, tmp_path):
    rig = api.add_demo()
    space = api.find_space("Start")
    space.foot_lock = False  # It would move the legs of the source action a little.
    spaces.go_to_example(space, 1)
    page, bones = show(space), [bone.name for bone in rig.data.bones]
    truth = played(rig, space.examples[1].action, bones)[..., :3, 3]
    drawn = page.play((len(truth) - 1) / 30, bones, fps=30)[..., [1, 0, 2]] * [1, -1, 1]
    assert np.abs(drawn - truth).max() < 0.002

    page.open((tmp_path / "a page" / "index.html").as_uri(), live=True, size=(700, 300))
    page("until", "blendspace.player.clock > 0")
    painted = page.run("""
        page.draw();
        const paint = new OffscreenCanvas(400, 300).getContext("2d");
        paint.drawImage(document.getElementById("view"), 0, 0);
        return [...paint.getImageData(150, 50, 100, 200).data]""")
    red, _, blue, _ = np.reshape(painted, (-1, 4)).T
    assert np.mean(red > blue + 40) > 0.05  # The mannequin is orange, and nothing else is.


def test_negative_weights_reach_past_the_clips(show):
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Walk", 1, frames=32), cycle(rig, "Run", 3, frames=24)], ["speed"])
    api.add_extrapolated(space, "Walk", "Run", 1.5)
    api.set_request(space, {"speed": 4})
    page = show(space)
    assert min(page.run("return player.blend.weights")) < -0.3
    truth = played(rig, api.bake(space, {"speed": 4})["actions"][0]["name"], WALKER)[..., :3, 3]
    drawn = page.play(0.5, WALKER, fps=30)[..., [1, 0, 2]] * [1, -1, 1]
    assert np.abs(drawn - truth[: len(drawn)]).max() < 0.005


@pytest.mark.parametrize("axes", [["speed", "travel_angle"], ["velocity_forward", "velocity_left"], ["trajectory"]])
def test_a_strafe_goes_where_the_stick_points(show, axes):
    rig = walker()
    ring = [cycle(rig, f"Go{angle}", 2, direction=angle) for angle in range(-135, 181, 45)]
    page = show(api.new_space(rig, [cycle(rig, "Idle"), *ring], axes))
    for angle in np.radians([60, -170]):
        page.hold(left=(-float(np.sin(angle)), -float(np.cos(angle))))
        page.play(1.5)
        first, last = page.play(2, ["Root"])[[0, -1], 0]
        assert (last - first)[:2] / 2 == approx([np.cos(angle), np.sin(angle)], abs=0.02)


def test_steered_by_the_camera_it_comes_round_to_the_stick(show):
    rig = walker()
    actions = [cycle(rig, f"Go{speed}_{turn}", speed, turn=turn) for speed in (1, 3) for turn in (-60, 0, 60)]
    page = show(api.new_space(rig, actions, ["speed", "turn_rate"]))
    page.run("document.getElementById('relative').click(); page.draw()")
    x, _, z = page.run("return page.stage.camera.matrixWorld.elements.slice(0, 3)")
    page.hold(left=(1, 0))
    step = np.diff(page.play(6, ["Root"])[-2:, 0, :2], axis=0)[0]
    assert step / np.linalg.norm(step) == approx([x, -z], abs=0.02)


def test_a_one_shot_plays_once_as_asked_and_then_again(show):
    rig = walker()
    actions = [cycle(rig, f"Turn{turn}", 1, turn=turn) for turn in (-120, 0, 120)]
    page = show(api.new_space(rig, actions, ["turn_angle"], loop=False))
    page.hold(left=(-1, 0))
    page.play(0.5)
    page.hold()
    page("keyboard.press", "Enter")
    root, hand = page.play(2, ["Root", "Arm.L"]).swapaxes(0, 1)
    first, last = (np.degrees(np.arctan2(y, x)) for x, y, _ in (hand - root)[[0, 60]])
    assert last - first == approx(90, abs=0.5)
    assert root[90] == approx(root[61])
    assert np.linalg.norm(root[-1]) < 0.5 * np.linalg.norm(root[60])


def test_keys_sliders_and_the_pad_steer_it_uphill_too(show):
    rig = walker()
    actions = [cycle(rig, f"Go{speed}_{slope}", speed, slope=slope) for speed in (1, 3) for slope in (-20, 0, 20)]
    page = show(api.new_space(rig, actions, ["speed", "slope"]))
    for key, speed in [("w", 2), ("Shift", 3)]:
        page("keyboard.down", key)
        assert travel(page)[0] == approx(speed, rel=0.01)
    page("keyboard.up", "Shift")
    page("keyboard.up", "w")
    assert travel(page)[0] == approx(1, rel=0.01)

    def click(selector, across, down):
        box = page.run(
            f"page.panel.update(); return document.querySelector('{selector}').getBoundingClientRect().toJSON()"
        )
        page("mouse.click", box["x"] + across * box["width"], box["y"] + down * box["height"])

    click("#pad .guide", 0.75, 0.25)
    assert travel(page)[0] == approx(2.5, rel=0.02)
    step = np.diff(page.play(1, ["Root"])[[0, -1], 0], axis=0)[0]
    assert np.degrees(np.arctan2(step[2], step[0])) == approx(10, abs=0.5)
    click("#axes input", 0.5, 0.5)
    assert travel(page)[0] == approx(2, rel=0.02)
    page("keyboard.press", "Space")
    assert travel(page)[0] == 0


def test_the_stick_aims_and_names_stay_text(show):
    names = ['</script><img src=x onerror="window.ran=1">', 'L\'été "{{boot}}" \\ &amp;', "走る مشى <!-- 🙂"]
    rig, actions = walker(), []
    for name, degrees in zip(names, (-40, 0, 40), strict=True):
        bend(rig, "Hips", {0: degrees}, axis=(0, 0, 1))
        actions.append(take_action(rig, name))
    rig.data.bones["Arm.L"].name = bone = "<b>腕.L[0]"
    space = api.new_space(rig, actions, ["manual:<i>aim"], name="</title><u>{{style}}")
    for row, name in enumerate(names):
        api.set_position(space, row, {"<i>aim": row - 1})
        api.annotate(space, row, note=f"Note {name}", tags=["<s>tag"])
    page = show(space)
    for row, name in enumerate(names):
        page.hold(left=(row - 1, 0))
        drawn = page.play(2, [bone])[-1, 0, [1, 0, 2]] * [1, -1, 1]
        assert drawn == approx(played(rig, bpy.data.actions[name], [bone])[0, 0, :3, 3], abs=0.002)
        text = page.run("page.panel.update(); return document.getElementById('panel').innerText")
        assert text.count(name) >= 2  # Its weight and its note. The map shows it too, if it is short.
        assert all(words in text for words in (space.name, "<i>aim", "<s>tag"))
    assert page.run("return [document.title, window.ran, document.querySelector('img, i, u, s')]") == [
        space.name,
        None,
        None,
    ]


def test_without_a_copy_the_page_plays_the_pinned_three_from_the_network_and_no_other(chromium, tmp_path, monkeypatch):
    monkeypatch.delenv("BLENDSPACE_THREE", raising=False)
    rig = walker()
    api.export(
        api.new_space(rig, [cycle(rig, "Walk", 1), cycle(rig, "Run", 3)], ["speed"]), tmp_path, "web", warp=False
    )
    page = (tmp_path / "index.html").as_uri()
    cdn = {"url": f"https://cdn.jsdelivr.net/npm/three@{three.VERSION}/", "folder": str(THREE)}
    chromium.open(page, cdn=cdn)
    chromium.hold(left=(0, -1))
    assert travel(chromium)[0] == approx(2, rel=0.01) and chromium("problems") == []
    files = chromium("served")
    assert len(files) >= 4
    for broken in (None, *({**cdn, "altered": name} for name in files)):
        chromium.open(page, cdn=broken)
        assert "needs the network" in chromium.run("return document.body.innerText")


def heading(page, seconds=0):
    """Return the degrees by which the walker, as drawn, has turned after so many seconds."""
    (x, y, _), (ahead, left, _) = np.diff(page.play(seconds, ["Root", "Arm.L"])[[0, -1]], axis=1)[:, 0]
    return np.degrees(np.angle(complex(ahead, left) / complex(x, y)))


def starts():
    """As in the demo, only the slow ones turn far."""
    rig = walker()
    shots = [(1, -120), (1, 0), (1, 120), (4, 0)]
    actions = [cycle(rig, f"Go{speed}_{turn}", speed, turn=turn) for speed, turn in shots]
    return api.new_space(rig, actions, ["speed", "turn_angle"], loop=False)


def test_in_a_start_a_key_turns_as_far_as_it_asks_and_begins_the_shot_again(show):
    page = show(starts())
    for key, degrees in [("a", 90), ("d", -90), ("q", 120), ("e", -120)]:
        page.play(0.4)
        page("keyboard.down", key)
        page.play(0.25)
        page("keyboard.up", key)
        assert page.run("return player.phase") < 0.1, key
        page.run("player.restart()")
        assert heading(page, 1) == approx(degrees, abs=1), key


def test_a_change_while_paused_shows_the_turn_that_it_reports(show):
    page = show(starts())
    ask(page, speed=1, turn_angle=0)
    before = np.diff(page.play(0, ["Root", "Arm.L"])[0], axis=0)[0]
    page.play(1.1)
    page.run("page.paused = true; player.ask({turn_angle: 60})")
    after = np.diff(page.play(0.1, ["Root", "Arm.L"])[-1], axis=0)[0]
    turned = np.degrees(np.angle(complex(*after[:2]) / complex(*before[:2])))
    assert turned == approx(60, abs=1) and page.run("return player.measured.turn_angle") == approx(turned, abs=1)


def test_it_sets_off_straight_backwards_and_the_direction_slider_stays_at_either_end(show):
    rig = walker()
    ring = [cycle(rig, f"Go{angle}", 2, direction=angle) for angle in range(-135, 181, 45)]
    space = api.new_space(rig, [cycle(rig, "Idle"), *ring], ["speed", "travel_angle"])
    api.set_request(space, {"speed": 0, "travel_angle": 0})
    page = show(space)
    page("keyboard.down", "s")
    path = page.play(1.5, ["Root"])[:, 0]
    page("keyboard.up", "s")
    assert path[-1, 0] < -1 and np.abs(path[:, 1]).max() < 0.01

    slider = "document.querySelectorAll('#axes input')[1]"
    for end in ("min", "max"):
        page.run(f"const one = {slider}; one.value = one.{end}; one.dispatchEvent(new Event('input'))")
        page.play(0.5)
        value, wanted = page.run(f"page.panel.update(); return [+{slider}.value, +{slider}.{end}]")
        assert value == approx(wanted, abs=0.01)


def test_on_a_phone_the_controls_show_a_finger_scrolls_over_the_map_and_examples_can_be_tapped(show):
    rig = walker()
    actions = [cycle(rig, f"Go{speed}_{turn}", speed, turn=turn) for speed in (1, 3) for turn in (-60, 0, 60)]
    page = show(api.new_space(rig, actions, ["speed", "turn_rate"]), size=(375, 667), touch=True)

    def boxes(selector):
        found = f"[...document.querySelectorAll('{selector}')]"
        return page.run(f"page.panel.update(); return {found}.map((one) => one.getBoundingClientRect().toJSON())")

    assert all(0 < box["top"] < box["bottom"] <= 667 for box in boxes("#axes input, #pause"))
    names = page.run(
        "page.panel.update(); return [...document.querySelectorAll('#pad .name')].map((n) => n.textContent)"
    )
    assert names == [action.name for action in actions] and all(box["width"] for box in boxes("#pad .name"))

    page.run("document.getElementById('pad').scrollIntoView()")
    dot = boxes("#pad .dot")[5]
    page("touchscreen.tap", dot["x"] + dot["width"] / 2 + 14, dot["y"] + dot["height"] / 2 + 14)
    asked = page.run("return player.request")
    assert asked == approx({"speed": 3, "turn_rate": 60}, rel=1e-3)

    (pad,) = boxes("#pad")
    page("swipe", [[pad["x"] + pad["width"] / 3, pad["top"] + 20 + 12 * step] for step in range(8)])
    page("until", f"document.getElementById('pad').getBoundingClientRect().top > {pad['top'] + 20}")
    assert page.run("return player.request") == asked


def test_it_plays_the_warped_range_with_planted_feet(show):
    space = gaits(["Idle", "Walk"])
    space.axes[1].use_range, space.axes[1].minimum, space.axes[1].maximum = True, 0, 50
    page = show(space, warp=True)
    ask(page, speed=1.1, turn_rate=40)
    assert travel(page, "root") == approx((1.1, 40), rel=0.02)
    slides = np.linalg.norm(np.diff(page.play(3, TOES)[..., :2], axis=0), axis=-1) * 60
    assert np.quantile(slides, 0.2, axis=0).max() < 0.1
