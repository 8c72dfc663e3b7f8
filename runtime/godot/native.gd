# Plays Godot's own blend space at the requested speed.
# SPDX-License-Identifier: MIT
#
# The clips are stretched to one timeline, which keeps them in step. A long stride then counts for more of the speed
# than its weight says, so this moves the blend position to make up for it, and sets the pace.
extends "character.gd"

var _points := PackedVector2Array()
var _corners: Array[PackedInt32Array] = []  # Triangles, or the pieces of a line.
var _size := Vector2.ONE

@onready var _space: AnimationRootNode = tree.tree_root.get_node(&"Space")


func _ready() -> void:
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
	super()


func restart() -> void:
	tree.set(&"parameters/Seek/seek_request", 0.0)
	super()


func _play(seconds: float) -> Transform3D:
	var weights := _shares(_requested() / _size)
	var paced := {}  # An idle has no say in the pace.
	var before := 0.0
	var after := 0.0
	var stride := 0.0
	for index: int in weights:
		var clip: AnimationNodeAnimation = _space.get_blend_point_node(index)
		if clip.has_meta(&"stride") and weights[index] > 1e-6:
			paced[index] = clip
			before += weights[index]
			weights[index] /= clip.get_meta(&"dilution", 1.0)
			after += weights[index]
			stride += weights[index] * clip.get_meta(&"stride")
	var timeline: float = _space.get_meta(&"stride")
	stride = stride / after if paced else timeline
	var later := phase + seconds / stride if loops else minf(phase + seconds / stride, 1.0)

	var place := Vector2.ZERO
	var parts: Array[Array] = []
	for index: int in weights:
		if index in paced:
			var clip: AnimationNodeAnimation = paced[index]
			weights[index] *= before / after
			parts.append([clip.animation, weights[index], _time(clip, phase), _time(clip, later)])
		place += weights[index] * _points[index] * _size
	tree.set(&"parameters/Space/blend_position", place if _space is AnimationNodeBlendSpace2D else place.x)
	tree.set(&"parameters/Pace/scale", timeline / stride)
	tree.advance((later - phase) * stride)
	phase = later
	return _travel(parts, "travel_angle" in _space.get_meta(&"axes"))


func _time(clip: AnimationNodeAnimation, at: float) -> float:
	var part := at / roundf(clip.timeline_length / _space.get_meta(&"stride"))
	return (part - floorf(part) if loops else part) * tree.get_animation(clip.animation).length


## Returns the request on the resource's axes.
func _requested() -> Vector2:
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
