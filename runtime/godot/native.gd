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
	var shares := _shares(_requested() / _size)
	var place := Vector2.ZERO
	var paced_place := Vector2.ZERO
	var paced := 0.0
	var pull := 0.0
	var stride := 0.0
	for index: int in shares:
		var clip: AnimationNode = _space.get_blend_point_node(index)
		if clip.has_meta(&"stride"):
			var weight: float = shares[index] / clip.get_meta(&"dilution", 1.0)
			paced += shares[index]
			pull += weight
			paced_place += weight * _points[index]
			stride += weight * clip.get_meta(&"stride")
		else:  # An idle has no say in the pace.
			place += shares[index] * _points[index]
	var timeline: float = _space.get_meta(&"stride")
	stride = stride / pull if paced > 1e-5 else timeline
	place = (place + paced_place * paced / pull if pull else place) * _size

	if not loops:
		seconds = minf(seconds, (1.0 - phase) * stride)
	phase += seconds / stride
	tree.set(&"parameters/Space/blend_position", place if _space is AnimationNodeBlendSpace2D else place.x)
	tree.set(&"parameters/Pace/scale", timeline / stride)
	tree.advance(seconds)
	var turn := tree.get_root_motion_rotation()
	return Transform3D(turn, turn * tree.get_root_motion_position())


## Returns the request on the resource's axes.
func _requested() -> Vector2:
	var middle: float = _space.get_meta(&"middle_angle", 0.0)
	var angle := wrapf(request.get("travel_angle", 0.0), middle - 180.0, middle + 180.0)
	var pace: float = request.get("speed", request.get("distance", 0.0))
	var derived := {
		"travel_angle": angle, "right": -pace * sin(deg_to_rad(angle)), "forward": pace * cos(deg_to_rad(angle))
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
