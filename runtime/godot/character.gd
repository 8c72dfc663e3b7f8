# A character that plays a blend space and moves by its root motion. The scripts that extend it say how it blends.
# SPDX-License-Identifier: MIT
extends Node3D

## A footstep, such as "foot_l_down", or one of the animator's markers. It comes once, however many clips have it.
signal event(name: String)

const BlendTable := preload("blendspace.gd")
const MOST_STRETCH := 2.0

## A value for each axis, by name, in m/s and degrees. Left is positive.
@export var request := {}
## Turn this off to apply `motion` yourself, to a CharacterBody3D for example.
@export var moves := true
@export var loops := true
## The bone that carries the travel, or "".
@export var root_bone := ""

## How far the last step moved the character, in its own frame.
var motion := Transform3D.IDENTITY
## Counts strides in a loop, and stops at 1 in a one-shot.
var phase := 0.0

var table: BlendTable
var blend: BlendTable.Blend

var _clock := 0.0
var _memory := {}
var _root_rest := Transform3D.IDENTITY  # In its parent's frame.
var _root_frame := Transform3D.IDENTITY  # The same, in the character's.

@onready var tree: AnimationTree = $AnimationTree


func _ready() -> void:
	# The importer chooses the path to the skeleton, so it is looked up and not stored in the scene.
	for skeleton: Skeleton3D in $Model.find_children("*", "Skeleton3D"):
		var bone := skeleton.find_bone(root_bone) if root_bone else -1
		if bone >= 0:
			tree.root_motion_track = NodePath("%s:%s" % [$Model.get_path_to(skeleton), root_bone])
			skeleton.reset_bone_pose(bone)
			_root_rest = skeleton.get_bone_rest(bone)
			_root_frame = global_transform.affine_inverse() * skeleton.global_transform
			_root_frame *= skeleton.get_bone_global_rest(bone)
	restart()


func _process(delta: float) -> void:
	step(delta)


## Plays the next `seconds`.
func step(seconds: float) -> void:
	motion = _root_frame * _play(seconds) * _root_frame.affine_inverse()
	_clock += seconds
	if moves:
		var size := scale
		transform = (transform * motion).orthonormalized().scaled_local(size)
	_fire()


## Returns the blended value of a curve, such as "contact_l" or a custom property.
func curve(curve_name: String) -> float:
	return table.curve(blend, table.times(blend, phase, _clock), curve_name) if blend else 0.0


## Goes back to the first frame.
func restart() -> void:
	phase = 0.0
	_clock = 0.0
	_memory.clear()
	_play(0.0)
	_fire()


func _fire() -> void:
	if blend:
		for fired in table.events(blend, phase, _clock, _memory):
			event.emit(fired)


## Poses the skeleton `_seconds` later, and returns the root bone's step in its own frame.
func _play(_seconds: float) -> Transform3D:
	return Transform3D.IDENTITY


## Returns the root's mean step. Each of `parts` is a clip's name, its weight, and its times before and after.
## With `keep_length`, a diagonal is as long as the steps that it lies between.
##
## The tree's own root motion is not used: on a stretched timeline, Godot 4.6 loses part of a step at every seam.
func _travel(parts: Array[Array], keep_length: bool) -> Transform3D:
	var offset := Vector3.ZERO
	var length := 0.0
	var turn := Vector3.ZERO
	for part in parts:
		var clip := tree.get_animation(part[0])
		var own := _root_at(clip, part[2]).affine_inverse()
		if part[3] < part[2] - 1e-9:
			own *= _root_at(clip, clip.length) * _root_at(clip, 0.0).affine_inverse()
		own *= _root_at(clip, part[3])
		var turned := own.basis.get_rotation_quaternion()
		var half := Vector3(turned.x, turned.y, turned.z) * signf(turned.w)
		offset += part[1] * own.origin
		length += part[1] * own.origin.length()
		turn += part[1] * 2.0 * asin(half.length()) * half.normalized()
	if keep_length and offset.length() > 1e-9:
		offset *= clampf(length / offset.length(), 0.0, MOST_STRETCH)
	return Transform3D(Basis(turn.normalized(), turn.length()) if turn.length() > 1e-9 else Basis.IDENTITY, offset)


func _root_at(clip: Animation, time: float) -> Transform3D:
	var moved := clip.find_track(tree.root_motion_track, Animation.TYPE_POSITION_3D)
	var turned := clip.find_track(tree.root_motion_track, Animation.TYPE_ROTATION_3D)
	return Transform3D(
		clip.rotation_track_interpolate(turned, time) if turned >= 0 else _root_rest.basis.get_rotation_quaternion(),
		clip.position_track_interpolate(moved, time) if moved >= 0 else _root_rest.origin
	)
