"""Imports the export beside this file into Unreal 5, and builds its Blend Spaces.

Run it with Tools > Execute Python Script. For an export without a mesh, first select the character's Skeleton or
Skeletal Mesh in the Content Browser.

SPDX-License-Identifier: MIT
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

import unreal

CONTENT = "/Game/BlendSpaces"  # Each export gets a folder in here.
VERSION = 1
TRACK = "Blend Spaces"  # The notify track that running this again replaces.
INTERCHANGE = "Interchange.FeatureFlags.Import.FBX"


def main(description: Path) -> None:
    export = json.loads(description.read_text(encoding="utf-8"))
    if export["version"] > VERSION:
        raise RuntimeError(f"{description} is newer than this script. Export it again.")
    folder = f"{CONTENT}/{plain(export['character'])}_{plain(export['name'])}"
    # From 5.5, FBX files go through Interchange, which takes other options and names its clips otherwise.
    was_on = unreal.SystemLibrary.get_console_variable_bool_value(INTERCHANGE)
    console(f"{INTERCHANGE} 0")
    try:
        skeleton, sequences = import_files(export, description.parent, folder)
    finally:
        console(f"{INTERCHANGE} {int(was_on)}")
    for clip in export["clips"]:
        set_up_clip(sequences[clip["name"]], clip, export)
    for space in export["spaces"]:
        build_space(space, f"BS_{plain(space['name'])}", folder, skeleton, sequences)
    unreal.EditorAssetLibrary.save_directory(CONTENT)
    unreal.log(f"Blend Spaces: built {len(export['spaces'])} Blend Space(s) in {folder}.")


def plain(name: str) -> str:
    return re.sub(r"\W", "_", name)


def console(command: str) -> None:
    unreal.SystemLibrary.execute_console_command(None, command)  # type: ignore[arg-type]


def import_files(export: Any, source: Path, folder: str) -> tuple[unreal.Skeleton, dict[str, unreal.AnimSequence]]:
    skeleton = None if export["has_mesh"] else selected_skeleton()
    sequences = {}
    for file in dict.fromkeys([export["model"]] * export["has_mesh"] + [clip["file"] for clip in export["clips"]]):
        takes = [clip["name"] for clip in export["clips"] if clip["file"] == file]
        # A folder for each file, so that its clips are told from all others.
        own = folder if file == export["model"] else f"{folder}/{plain(takes[0])}"
        if skeleton is None:
            mesh = next(one for one in import_file(source / file, own, None, export) if is_mesh(one))
            skeleton = unreal.Skeleton.cast(mesh.get_editor_property("skeleton"))
        if takes:
            made = import_file(source / file, own, skeleton, export)
            sequences.update(by_take([one for one in made if isinstance(one, unreal.AnimSequence)], takes, file))
    assert skeleton is not None
    return skeleton, sequences


def is_mesh(asset: unreal.Object) -> bool:
    return isinstance(asset, unreal.SkeletalMesh)


def selected_skeleton() -> unreal.Skeleton:
    for asset in unreal.EditorUtilityLibrary.get_selected_assets():
        if isinstance(asset, unreal.Skeleton) or is_mesh(asset):
            return unreal.Skeleton.cast(asset.get_editor_property("skeleton") if is_mesh(asset) else asset)
    raise RuntimeError(
        "This export has no mesh. Select the character's Skeleton in the Content Browser, and run it again."
    )


def import_file(file: Path, folder: str, skeleton: unreal.Skeleton | None, export: Any) -> list[unreal.Object]:
    """Import the file's clips on to `skeleton`, or without one its mesh. Return all that is then in `folder`."""
    options, kinds = unreal.FbxImportUI(), unreal.FBXImportType
    options.set_editor_properties(
        {
            "automated_import_should_detect_type": False,
            "import_as_skeletal": True,
            "mesh_type_to_import": kinds.FBXIT_ANIMATION if skeleton else kinds.FBXIT_SKELETAL_MESH,
            "import_mesh": skeleton is None,
            "import_animations": skeleton is not None,
            "skeleton": skeleton,
        }
    )
    mesh = unreal.FbxSkeletalMeshImportData.cast(options.get_editor_property("skeletal_mesh_import_data"))
    mesh.set_editor_property("import_morph_targets", True)
    unreal.FbxAnimSequenceImportData.cast(
        options.get_editor_property("anim_sequence_import_data")
    ).set_editor_properties(
        {
            "animation_length": unreal.FBXAnimationLengthImportType.FBXALIT_EXPORTED_TIME,
            "use_default_sample_rate": False,
            "custom_sample_rate": round(export["fps"]),
            "snap_to_closest_frame_boundary": True,
            "import_custom_attribute": True,
        }
    )
    task = unreal.AssetImportTask()
    task.set_editor_properties(
        {
            "filename": str(file),
            "destination_path": folder,
            "destination_name": ("A_" if skeleton else "SK_") + plain(export["name"]),
            "automated": True,
            "replace_existing": True,
            "replace_existing_settings": True,
            "options": options,
        }
    )
    unreal.AssetToolsHelpers.get_asset_tools().import_asset_tasks([task])  # type: ignore[arg-type]
    if not task.get_objects():
        raise RuntimeError(f"Unreal imported nothing from {file}. Its Output Log says why.")
    # The task lists only one asset of a file with several takes.
    return [unreal.EditorAssetLibrary.load_asset(path) for path in unreal.EditorAssetLibrary.list_assets(folder, False)]


def by_take(made: list[unreal.AnimSequence], takes: list[str], file: str) -> dict[str, unreal.AnimSequence]:
    """With several takes, the importer ends each asset's name in its take's."""
    if len(takes) == len(made) == 1:
        return {takes[0]: made[0]}
    found = {}
    for take in takes:
        fitting = [one for one in made if one.get_name().casefold().endswith(f"_{take}".casefold())]
        if not fitting:
            raise RuntimeError(f"Unreal did not import the take {take} of {file}. Its Output Log says why.")
        found[take] = min(fitting, key=lambda one: len(one.get_name()))
    return found


def set_up_clip(sequence: unreal.AnimSequence, clip: Any, export: Any) -> None:
    library, track, seconds = unreal.AnimationLibrary, unreal.Name(TRACK), clip["frames"] / export["fps"]
    sequence.set_editor_properties({"enable_root_motion": export["root_motion"], "loop": clip["loop"]})
    if library.is_valid_anim_notify_track_name(sequence, track):
        library.remove_animation_sync_markers_by_track(sequence, track)
        library.remove_animation_notify_events_by_track(sequence, track)
    else:
        library.add_animation_notify_track(sequence, track)
    for event in clip["events"]:
        library.add_animation_notify_event(sequence, track, event["time"], notify_class(event["name"]))
        if re.fullmatch(r"foot_\w+_down", event["name"]):
            library.add_animation_sync_marker(sequence, unreal.Name(event["name"]), event["time"], track)
    for curve in clip["curves"]:
        name, values = unreal.Name(curve["name"]), curve["values"]
        if library.does_curve_exist(sequence, name, unreal.RawCurveTrackTypes.RCT_FLOAT):
            library.remove_curve(sequence, name)
        library.add_curve(sequence, name)
        times = [seconds * index / max(len(values) - 1, 1) for index in range(len(values))]
        library.add_float_curve_keys(sequence, name, times, values)  # type: ignore[arg-type]


def notify_class(event: str) -> unreal.Class:
    """Return a notify Blueprint for the event, which every character shares. Python cannot add a notify by name."""
    factory = unreal.BlueprintFactory()
    factory.set_editor_property("parent_class", unreal.AnimNotify.static_class())
    made = asset(f"AN_{plain(event)}", f"{CONTENT}/Notifies", unreal.Blueprint.static_class(), factory)
    return unreal.BlueprintEditorLibrary.generated_class(unreal.Blueprint.cast(made))


def asset(name: str, folder: str, kind: unreal.Class, factory: unreal.Factory) -> unreal.Object:
    """Return the asset, made anew only if it is not there, so that whatever uses it keeps it."""
    if unreal.EditorAssetLibrary.does_asset_exist(f"{folder}/{name}"):
        return unreal.EditorAssetLibrary.load_asset(f"{folder}/{name}")
    return unreal.AssetToolsHelpers.get_asset_tools().create_asset(name, folder, kind, factory)


def build_space(
    space: Any, name: str, folder: str, skeleton: unreal.Skeleton, sequences: dict[str, unreal.AnimSequence]
) -> None:
    is_line = len(space["axes"]) == 1
    factory = unreal.BlendSpaceFactory1D() if is_line else unreal.BlendSpaceFactoryNew()
    factory.set_editor_property("target_skeleton", skeleton)
    made = asset(name, folder, (unreal.BlendSpace1D if is_line else unreal.BlendSpace).static_class(), factory)

    # Samples outside the ranges are dropped, so those are set first.
    made.set_editor_property("sample_data", [])
    parameters: Any = made.get_editor_property("blend_parameters")
    for index, axis in enumerate(space["axes"]):
        parameter, spare = unreal.BlendParameter(), 1e-4 * (axis["max"] - axis["min"]) or 1.0
        parameter.set_editor_properties(
            {
                "display_name": axis["parameter"],
                "min": axis["min"] - spare,
                "max": axis["max"] + spare,
                "snap_to_grid": False,
                "wrap_input": False,
            }
        )
        parameters[index] = parameter
    made.set_editor_property("blend_parameters", parameters)
    samples = []
    for point in space["points"]:
        x, y = [*point["position"], 0.0][:2]
        samples.append(unreal.BlendSample())
        samples[-1].set_editor_properties(
            {"animation": sequences[point["clip"]], "sample_value": unreal.Vector(x, y, 0.0), "rate_scale": 1.0}
        )
    made.set_editor_properties(
        {
            "sample_data": samples,
            "loop": space["loop"],
            "interpolate_using_grid": False,
            # The clips are in step already, and are fitted to a cycle that lasts the mean of their lengths.
            "allow_marker_based_sync": False,
            "notify_trigger_mode": unreal.NotifyTriggerMode.HIGHEST_WEIGHTED_ANIMATION,
        }
    )

    # Only its editor works out the triangles. Without them it plays the reference pose.
    editors = unreal.AssetEditorSubsystem.cast(unreal.get_editor_subsystem(unreal.AssetEditorSubsystem))
    editors.open_editor_for_assets([made])  # type: ignore[arg-type]
    unreal.EditorAssetLibrary.save_loaded_asset(made, False)
    editors.close_all_editors_for_asset(made)


if __name__ == "__main__":
    main(Path(__file__).with_suffix(".json"))
