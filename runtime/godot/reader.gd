# Plays a blend table, with the weights and the timing that the space has in Blender.
# SPDX-License-Identifier: MIT
extends "character.gd"

@export var table_file: JSON

var _blended := {}


func _ready() -> void:
	table = BlendTable.new(table_file.data)
	tree.tree_root = _chain()
	tree.set(&"parameters/Rest/sub_amount", 1.0)
	super()


func _play(seconds: float) -> Transform3D:
	if blend == null or request != _blended:
		_blended = request.duplicate()
		var made := table.blend(request)
		blend = made if made else blend if blend else table.blend({})
	var before := table.times(blend, phase, _clock)
	phase = table.advance(blend, phase, seconds)
	var after := table.times(blend, phase, _clock + seconds)

	var parts: Array[Array] = []
	for index in after.size():
		var weight := blend.weights[index]
		tree.set("parameters/Add%d/add_amount" % index, weight)
		if weight:
			tree.set("parameters/Seek%d/seek_request" % index, after[index])
			parts.append([table.examples[index].clip, weight, before[index], after[index]])
	tree.advance(0.0)
	return _travel(parts, table.data.keeps_length)


## Returns a tree that adds up every clip, each at a time and with a weight of its own.
func _chain() -> AnimationNodeBlendTree:
	var chain := AnimationNodeBlendTree.new()
	# The first input of Add2 has full weight, so the chain starts from a clip less itself. From Godot 4.7, an empty
	# blend space or an open input would stop the whole tree.
	var last := "Rest"
	chain.add_node(last, AnimationNodeSub2.new())
	for input in 2:
		var still := AnimationNodeAnimation.new()
		still.animation = table.examples[0].clip
		chain.add_node("Rest%d" % input, still)
		chain.connect_node(last, input, "Rest%d" % input)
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
