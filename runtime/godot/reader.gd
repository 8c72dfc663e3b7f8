# Plays a blend table, with the weights and the timing that the space has in Blender.
# SPDX-License-Identifier: MIT
extends "character.gd"

const BlendTable := preload("blendspace.gd")
const MOST_STRETCH := 2.0

@export var table_file: JSON

var table: BlendTable
var blend: BlendTable.Blend

var _clock := 0.0
var _blended := {}
var _keeps_length := true


func _ready() -> void:
	table = BlendTable.new(table_file.data)
	for axis: Dictionary in table.axes:
		# On these axes a diagonal is asked for as a vector: the plain mean of its neighbours.
		if axis.name.begins_with("velocity_") or axis.name.begins_with("trajectory:"):
			_keeps_length = false
	tree.tree_root = _chain()
	super()


func restart() -> void:
	_clock = 0.0
	super()


func _play(seconds: float) -> Transform3D:
	if blend == null or request != _blended:
		_blended = request.duplicate()
		var made := table.blend(request)
		blend = made if made else blend if blend else table.blend({})
	var before := table.times(blend, phase, _clock)
	phase = table.advance(blend, phase, seconds)
	_clock += seconds
	var after := table.times(blend, phase, _clock)

	var offset := Vector3.ZERO
	var length := 0.0
	var turn := Vector3.ZERO
	for index in after.size():
		var weight := blend.weights[index]
		tree.set("parameters/Add%d/add_amount" % index, weight)
		if weight:
			tree.set("parameters/Seek%d/seek_request" % index, after[index])
			var own := _step(tree.get_animation(table.examples[index].clip), before[index], after[index])
			var turned := own.basis.get_rotation_quaternion()
			var half := Vector3(turned.x, turned.y, turned.z) * signf(turned.w)
			offset += weight * own.origin
			length += weight * own.origin.length()
			turn += weight * 2.0 * asin(half.length()) * half.normalized()
	tree.advance(0.0)
	if _keeps_length and offset:  # A diagonal is as long as the steps that it lies between.
		offset *= clampf(length / offset.length(), 0.0, MOST_STRETCH)
	return Transform3D(Basis(turn.normalized(), turn.length()) if turn.length() > 1e-9 else Basis.IDENTITY, offset)


## Returns a tree that adds up every clip, each at a time and with a weight of its own.
func _chain() -> AnimationNodeBlendTree:
	var chain := AnimationNodeBlendTree.new()
	# The first input of Add2 has full weight, so the chain starts from a blend space that plays nothing.
	var last := "Rest"
	chain.add_node(last, AnimationNodeBlendSpace1D.new())
	for index in table.examples.size():
		var clip := "Clip%d" % index
		var seek := "Seek%d" % index
		var add := "Add%d" % index
		var played := AnimationNodeAnimation.new()
		played.animation = table.examples[index].clip
		chain.add_node(clip, played)
		chain.add_node(seek, AnimationNodeTimeSeek.new())
		chain.add_node(add, AnimationNodeAdd2.new())
		chain.connect_node(seek, 0, clip)
		chain.connect_node(add, 0, last)
		chain.connect_node(add, 1, seek)
		last = add
	chain.connect_node(&"output", 0, last)
	return chain


## Returns the root's step between two times of a clip, round its end if need be.
func _step(clip: Animation, from: float, to: float) -> Transform3D:
	var start := _root_at(clip, from).affine_inverse()
	if to < from - 1e-9:
		start *= _root_at(clip, clip.length) * _root_at(clip, 0.0).affine_inverse()
	return start * _root_at(clip, to)


func _root_at(clip: Animation, time: float) -> Transform3D:
	var moved := clip.find_track(tree.root_motion_track, Animation.TYPE_POSITION_3D)
	var turned := clip.find_track(tree.root_motion_track, Animation.TYPE_ROTATION_3D)
	return Transform3D(
		clip.rotation_track_interpolate(turned, time) if turned >= 0 else _root_rest.basis.get_rotation_quaternion(),
		clip.position_track_interpolate(moved, time) if moved >= 0 else _root_rest.origin
	)
