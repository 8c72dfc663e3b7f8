# Plays Godot's own blend space.
# SPDX-License-Identifier: MIT
extends "character.gd"

const Pacing := preload("pacing.gd")

@export var table_file: JSON

var _pacing: Pacing


func _ready() -> void:
	_pacing = Pacing.new(tree, tree.tree_root, "parameters/", table_file)
	table = _pacing.table
	blend = _pacing.blend
	super()


func restart() -> void:
	_pacing.seek(0.0)
	super()


func _play(seconds: float) -> Transform3D:
	_pacing.aim(request)
	var parts := _pacing.advance(seconds)
	tree.advance((_pacing.phase - phase) * blend.stride)
	phase = _pacing.phase
	return _travel(parts, false)
