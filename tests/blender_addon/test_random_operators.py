"""A user who clicks and types at random. `BLENDSPACE_SEED` and `BLENDSPACE_CALLS` choose another run."""

import math
import os
import random
import sys
import traceback
from collections import Counter
from contextlib import suppress

import bpy
from blendspace.blender_addon import api
from playback import key_data
from projects import CLIPS, whole_project

SEED, CALLS = int(os.environ.get("BLENDSPACE_SEED", "1")), int(os.environ.get("BLENDSPACE_CALLS", "1000"))
NEEDS_A_WINDOW = {"drag", "go_to_figure", "play"}
# How often these are called beside the others: they take seconds, or leave little to work on.
RARE = dict.fromkeys(["add_demo", "add_demo_scene", "compare_solvers", "train_network"], 0.02)
RARE |= dict.fromkeys(["export", "export_clips", "export_folder", "check", "check_report", "bake_to_file"], 0.25)
RARE |= dict.fromkeys(["remove_space", "remove_axis", "remove_examples", "add_root_bone", "add_axis"], 0.4)
# The add-on's own records, which no panel shows, and the switch that tells it to change an action.
NOT_EDITED = {"rna_type", "version", "saved_pose", "timeline_edit", "trained", "document", "stamp", "replace"}
NOT_EDITED |= {"recipe", "absolute", "relative", "assigned_before"}
NOT_EDITED |= {"uid", "first", "second", "corners", "part", "cryengine_point", "channels", "known_as", "space_uid"}
WORDS = ["", " ", "Root", "Hips", "Leg.L, Leg.R", "object", "speed", "speed,turn_rate", "Main", "Clip", "Move", "Turn"]
WORDS += [*CLIPS, "no such thing", 'a"]\\b', "\u6b69\u304f" * 40, "../x", "{0}%s", "{}", '{"speed": 2}']
SPACES = ["Move", "Turn", "pace"]
NUMBERS = [0, 1, -1, 0.5, 1.5, 2, 3, 7, 40, 1e-9, 1e9, -1e30, math.inf, math.nan]


class User:
    def __init__(self, folder):
        self.folder, self.random, self.log, self.undos, self.redos = folder, random.Random(SEED), [], 0, 0
        self.names = sorted(set(dir(bpy.ops.blendspace)) - NEEDS_A_WINDOW)
        self.outcomes = Counter()

    def value(self, about, holder=None):
        pick = self.random.choice
        if about.type == "ENUM":
            items = [item.identifier for item in about.enum_items] or ["0"] * bool(holder) or ["EVEN", "speed", *SPACES]
            return {pick(items)} if about.is_enum_flag else pick(items)
        if about.type == "POINTER":
            blocks = [*bpy.data.actions, *bpy.data.objects, *bpy.data.node_groups]
            return pick(
                [
                    None,
                    *(block for block in blocks if isinstance(block, getattr(bpy.types, about.fixed_type.identifier))),
                ]
            )
        if about.type == "COLLECTION":
            names = self.random.sample(SPACES if about.identifier == "spaces" else [*CLIPS], 2)
            return [{"name": name, "use": True, "summary": ""} for name in [*names, *[pick(WORDS)] * pick([0, 0, 1])]]
        if about.type == "STRING":
            return pick(WORDS)
        options = {"BOOLEAN": [True, False], "INT": [0, 1, 2, 3, 5, -1, 12], "FLOAT": NUMBERS}[about.type]
        return [pick(options) for _ in range(about.array_length)] if about.array_length else pick(options)

    def path(self, name):
        right = {"import_bspace": "pace.bspace", "bake_list": "points.csv", "import_clips": "clips.blend"}
        right |= {"export_bspace": "out.bspace", "export_clips": "out.glb", "bake_to_file": "out.glb"}
        wrong = ["", "junk.bvh", "junk.bspace", "missing/out.comb", "out.fbx", "junk.bvh/below", "x" * 300]
        return str(self.folder / self.random.choice([*[right.get(name, "out")] * len(wrong), *wrong]))

    def call(self):
        (name,) = self.random.choices(self.names, [RARE.get(name, 1) for name in self.names])
        operator, given = getattr(bpy.ops.blendspace, name), {}
        for about in operator.get_rna_type().properties:
            key = about.identifier
            if key in ("filepath", "directory"):
                given[key] = self.path(name)
            elif key not in ("rna_type", "files") and self.random.random() < 0.6:
                given[key] = self.value(about)
        self.log.append(f"{name}({given})")
        try:
            outcome = operator(**given).pop() if operator.poll() else "POLL"
        except TypeError as error:  # Blender's own check of an enum.
            assert "Converting py args" in str(error)
            outcome = "REFUSED"
        except RuntimeError as error:  # A report of an error.
            assert "Traceback" not in str(error), error
            outcome = "REFUSED"
        self.outcomes[outcome] += 1

    def edit(self):
        rig = self.random.choice([obj for obj in bpy.data.objects if obj.type == "ARMATURE"])
        bpy.context.view_layer.objects.active = rig
        stored = rig.blend_spaces
        holders = [stored, stored, stored.inbetween, *(stored.graph.nodes if stored.graph else ())[:3]]
        if space := stored.active:
            holders += [space, space, space.view, space.drive, space.cryengine, *space.axes[:3], *space.examples[:5]]
            holders += [item for example in space.examples[:2] for item in (*example.positions[:2], *example.markers)]
            for example in space.examples:
                example.select = self.random.random() < 0.45
        holder = self.random.choice(holders)
        own = [about for about in holder.bl_rna.properties if about.is_runtime or about.identifier == "name"]
        own = [about for about in own if not about.is_readonly and about.identifier not in NOT_EDITED]
        about = self.random.choice(own)
        value = self.value(about, holder)
        self.log.append(f"{holder!r}.{about.identifier} = {value!r}")
        with suppress(TypeError):  # Blender's own check: a space without axes has none to show.
            setattr(holder, about.identifier, value)

    def step(self):
        """Do one thing, and return whether it was to call an operator of the add-on."""
        luck = self.random.random()
        if luck < 0.86:
            (self.call if luck < 0.62 else self.edit)()
            bpy.ops.ed.undo_push()
            self.undos, self.redos = min(self.undos + 1, 8), 0
            return luck < 0.62
        self.log.append(f"other {luck:.3f}")
        if luck < 0.91 and self.undos:
            bpy.ops.ed.undo()
            self.undos, self.redos = self.undos - 1, self.redos + 1
        elif luck < 0.94 and self.redos:
            bpy.ops.ed.redo()
            self.undos, self.redos = self.undos + 1, self.redos - 1
        elif luck < 0.975:
            bpy.context.scene.frame_set(self.random.randint(-3, 16))
        elif luck < 0.985:
            bpy.ops.wm.save_as_mainfile(filepath=str(self.folder / "work.blend"))
            self.open("work.blend")
        else:  # Random edits soon break every space, and then nothing but the refusals would be tried.
            self.open("clips.blend")
        return False

    def open(self, name):
        bpy.ops.wm.open_mainfile(filepath=str(self.folder / name))
        bpy.ops.ed.undo_push()
        self.undos = self.redos = 0


def test_random_calls_raise_only_reports_and_leave_the_source_actions_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BLENDSPACE_THREE", str(tmp_path))  # So that a web export installs nothing.
    api.set_preview(whole_project(tmp_path).blend_spaces.active)
    (tmp_path / "points.csv").write_text("name,speed\nWalk,1.5\nOther,2\n")
    for name in ("junk.bvh", "junk.bspace"):
        (tmp_path / name).write_bytes(b"\xff\0junk")
    sources = {name: key_data(bpy.data.actions[name]) for name in CLIPS}
    for name in CLIPS:  # An edit may take an action out of the last space that uses it.
        bpy.data.actions[name].use_fake_user = True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "clips.blend"))
    user, calls, unreported = User(tmp_path), 0, []
    # Blender only prints what is raised in a handler or in a property's callback.
    monkeypatch.setattr(
        sys, "excepthook", lambda *error: unreported.append("".join(traceback.format_exception(*error)))
    )
    user.open("clips.blend")
    while calls < CALLS:
        try:
            calls += user.step()
        except AssertionError as error:
            unreported.append(str(error))
        story = "\n".join([f"Seed {SEED}, call {calls}:", *user.log[-12:]])
        assert not unreported, f"{story}\n{unreported[0]}"
        assert {name: key_data(bpy.data.actions[name]) for name in CLIPS} == sources, story
    assert user.outcomes["FINISHED"] > CALLS / 4 and user.outcomes["REFUSED"] > CALLS / 10
