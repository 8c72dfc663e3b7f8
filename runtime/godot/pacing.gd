# Plays one of Godot's blend spaces at the pace of its clips, as Godot 4.7 does by itself with a cyclic sync mode.
# SPDX-License-Identifier: MIT
#
# The clips are stretched to one timeline, which keeps them in step. This sets a TimeScale node so that a cycle lasts
# the weighted mean of their own lengths.
extends RefCounted

const BlendTable := preload("blendspace.gd")

## Counts strides in a loop, and stops at 1 in a one-shot.
var phase := 0.0
## The weights of the table's examples, and the seconds of a stride.
var blend := BlendTable.Blend.new()
var table: BlendTable

var _tree: AnimationTree
var _path: String
var _space: AnimationRootNode
var _points := PackedVector2Array()
var _corners: Array[PackedInt32Array] = []  # Triangles, or the pieces of a line.
var _size := Vector2.ONE
var _weights := {}  # By point.


## `graph` has the nodes Space, Pace and Seek, whose parameters are under `path`.
func _init(tree: AnimationTree, graph: AnimationNodeBlendTree, path: String, table_file: JSON) -> void:
	_tree = tree
	_path = path
	_space = graph.get_node(&"Space")
	table = BlendTable.new(table_file.data)
	var count: int = _space.get_blend_point_count()
	if _space is AnimationNodeBlendSpace2D:
		_size = _space.max_space - _space.min_space
		for index in count:
			_points.append(_space.get_blend_point_position(index) / _size)
		for index: int in _space.get_triangle_count():
			_corners.append(PackedInt32Array([0, 1, 2].map(func(k): return _space.get_triangle_point(index, k))))
	else:
		for index in count:
			_points.append(Vector2(_space.get_blend_point_position(index), 0.0))
		var order := range(count)
		order.sort_custom(func(a: int, b: int) -> bool: return _points[a].x < _points[b].x)
		for index in count:
			_corners.append(PackedInt32Array([order[index], order[mini(index + 1, count - 1)]]))
	aim({})


## Sets the blend position and the pace for a `request`.
func aim(request: Dictionary) -> void:
	_weights = _shares(_requested(request) / _size)
	var place := Vector2.ZERO
	var stretched := 0.0
	var seconds := 0.0
	blend.weights.resize(table.examples.size())
	blend.weights.fill(0.0)
	for index: int in _weights:
		var clip: AnimationNodeAnimation = _space.get_blend_point_node(index)
		place += _weights[index] * _points[index] * _size
		blend.weights[clip.get_meta(&"example")] += _weights[index]
		if clip.use_custom_timeline:  # An idle has no say in the pace.
			stretched += _weights[index]
			seconds += _weights[index] * clip.get_meta(&"stride")
	var timeline: float = _space.get_meta(&"stride")
	blend.stride = seconds / stretched if stretched > 1e-6 else timeline
	_tree.set(_path + "Space/blend_position", place if _space is AnimationNodeBlendSpace2D else place.x)
	_tree.set(_path + "Pace/scale", timeline / blend.stride)


## Goes to a `part` of the clips' length.
func seek(part: float) -> void:
	phase = part * _space.get_meta(&"strides")
	_tree.set(_path + "Seek/seek_request", phase * _space.get_meta(&"stride"))


## Moves the phase on. Returns, for each clip that plays, its name, its weight times `level`, and its two times.
func advance(seconds: float, level := 1.0) -> Array[Array]:
	var later := table.advance(blend, phase, seconds)
	var parts: Array[Array] = []
	for index: int in _weights:
		var clip: AnimationNodeAnimation = _space.get_blend_point_node(index)
		if clip.use_custom_timeline:
			var length := _tree.get_animation(clip.animation).length
			parts.append([clip.animation, level * _weights[index], length * part_at(phase), length * part_at(later)])
	phase = later
	return parts


## Returns the part of the clips' length that a phase is at.
func part_at(at: float) -> float:
	var part: float = at / _space.get_meta(&"strides")
	return part - floorf(part) if table.data.loop else part


## Returns the request on the resource's axes.
func _requested(request: Dictionary) -> Vector2:
	var middle: float = _space.get_meta(&"middle_angle", 0.0)
	var angle := wrapf(request.get("travel_angle", 0.0), middle - 180.0, middle + 180.0)
	var pace: float = request.get("speed", request.get("distance", 0.0))
	var derived := {
		"travel_angle": angle,
		"right": -pace * sin(deg_to_rad(angle)),
		"forward": pace * cos(deg_to_rad(angle)),
		"up": pace * sin(deg_to_rad(request.get("slope", 0.0))),
	}
	var place := Vector2.ZERO
	var names: PackedStringArray = _space.get_meta(&"axes")
	for index in names.size():
		place[index] = derived.get(names[index], request.get(names[index], 0.0))
	return place


## Returns shares by point: of the triangle around `place`, or else of the nearest edge.
func _shares(place: Vector2) -> Dictionary:
	var nearest := INF
	var shares := {}
	for corners in _corners:
		if corners.size() == 3:
			var first := _points[corners[0]]
			var frame := Transform2D(_points[corners[1]] - first, _points[corners[2]] - first, first)
			var within := frame.affine_inverse() * place
			if within.x >= 0.0 and within.y >= 0.0 and within.x + within.y <= 1.0:
				return {corners[0]: 1.0 - within.x - within.y, corners[1]: within.x, corners[2]: within.y}
		for k in corners.size():
			var start := _points[corners[k - 1]]
			var edge := _points[corners[k]] - start
			var along := clampf((place - start).dot(edge) / edge.length_squared(), 0.0, 1.0) if edge else 1.0
			var apart := place.distance_squared_to(start + along * edge)
			if apart < nearest:
				nearest = apart
				shares = {corners[k - 1]: 1.0 - along}
				shares[corners[k]] = along
	return shares
