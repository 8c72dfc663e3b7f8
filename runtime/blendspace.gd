# Plays a Blend Spaces table: weights for a request, and each clip's time for a phase. See docs/godot.md.
# SPDX-License-Identifier: MIT
extends RefCounted

const FORMAT := "blendspace-table"
const VERSION := 1
const MOST_STRIDES := 6
const TRACE := 1e-4
# An event plays if the clips that have it weigh this much of the heaviest one, and of the whole.
const OF_HEAVIEST := 0.5
const OF_ALL := 0.1
const LATE := 0.25  # Of the time between two events of a name. A change of request may move one into the past.


class Blend:
	## By example.
	var weights: PackedFloat64Array
	## What the blend does on each axis.
	var measured: PackedFloat64Array
	## The seconds that a stride lasts.
	var stride := 0.0


## Why the table cannot be played, or "".
var error := ""
var data: Dictionary
var axes: Array
var examples: Array[Dictionary] = []


## `table` is the parsed JSON of `blendspace export --format table`.
func _init(table: Variant) -> void:
	if table is not Dictionary or str(table.get("format")) != FORMAT:
		error = "This is not a blend table. Export one with --format table."
	elif table.version > VERSION:
		error = "This table is version %d. Update blendspace.gd." % table.version
	if error:
		push_error(error)
		return
	data = table
	axes = data.axes
	for example: Dictionary in data.examples:
		var older := {"clip": example.action, "length": example.duration * example.playback_scale, "sync": null}
		examples.append(example.merged(older).merged({"events": [], "curves": {}}))


## `request` is a value for each axis, in m/s and degrees: an array in order, or a Dictionary by name.
## Returns null, with an error, if a value is not a number.
func blend(request: Variant) -> Blend:
	var values := PackedFloat64Array()
	for index in axes.size():
		var axis: Dictionary = axes[index]
		var value: Variant = float(axis.name.ends_with("facing_forward"))
		if request is Dictionary:
			value = request.get(axis.name, value)
		elif index < request.size():
			value = request[index]
		if not (value is float or value is int) or not is_finite(value):
			push_error("The request for %s is not a number." % axis.name)
			return null
		if axis.wraps:
			value -= 360.0 * floorf((value - (axis.min + axis.max) / 2.0) / 360.0 + 0.5)
		values.append(value if axis.name.begins_with("trajectory:") else clampf(value, axis.min, axis.max))

	var made := _solve(values) if data.get("solver_data") else _look_up(values)
	var any_paced := false
	for index in examples.size():
		any_paced = any_paced or (examples[index].paced and made.weights[index] != 0.0)
	var pull := 0.0
	var seconds := 0.0
	for index in examples.size():
		var example := examples[index]
		if example.paced if any_paced else example.duration > 0.0:
			pull += made.weights[index]
			seconds += made.weights[index] * example.duration / example.strides
	made.stride = maxf(seconds / pull, 0.0) if pull else 0.0
	return made


## Returns the phase `seconds` later. It counts strides in a loop, and stops at 1 in a one-shot.
func advance(made: Blend, phase: float, seconds: float) -> float:
	var later := phase + seconds / made.stride if made.stride else phase
	return later if data.loop else clampf(later, 0.0, 1.0)


## Returns the time, in seconds, at which to sample each example's clip. Idles follow the `clock` instead.
func times(made: Blend, phase: float, clock := 0.0) -> PackedFloat64Array:
	var strides := _strides(made.weights)

	# Each clip is warped so that its events, such as touchdowns, fall on the weighted mean of them all.
	var knots := {}
	var pull := 0.0
	for index in examples.size():
		if made.weights[index] and examples[index].sync:
			knots[index] = _knots(examples[index], strides)
			pull += absf(made.weights[index])
	var shared := PackedFloat64Array()
	var lead := 0.0
	for index: int in knots:
		var own: PackedFloat64Array = knots[index]
		var share := absf(made.weights[index]) / pull
		lead += share * examples[index].sync.lead
		shared.resize(own.size())
		for k in own.size():
			shared[k] += share * (own[k] - own[0]) / (own[-1] - own[0])

	if not data.loop:
		phase = clampf(phase, 0.0, 1.0)
	var found := PackedFloat64Array()
	for index in examples.size():
		var example := examples[index]
		var part: float = phase / example.strides
		if index in knots:
			part = _warp((phase - lead) / strides, shared, knots[index])
		elif data.loop and not example.paced:
			part = clock / example.duration if example.duration else 0.0
		found.append((part - floorf(part) if data.loop else clampf(part, 0.0, 1.0)) * example.length)
	return found


## Returns the names of the footsteps and markers that have happened since the last call, each once however many clips
## have it. `memory` is a Dictionary of the caller's, at first empty. A phase or a clock that goes back starts anew.
func events(made: Blend, phase: float, clock: float, memory: Dictionary) -> PackedStringArray:
	if memory.is_empty() or clock < memory.now[0] or phase < memory.now[1]:
		memory.merge({"now": [clock, phase], "began": [clock, phase], "last": [{}, {}]}, true)
	var before: Array = memory.now
	memory.now = [clock, phase]
	var at := times(made, phase, clock)
	var playing := range(examples.size()).filter(func(index: int) -> bool: return made.weights[index] > 0.0)
	playing.sort_custom(func(a: int, b: int) -> bool: return made.weights[a] > made.weights[b])
	var fired := PackedStringArray()
	for paced: int in [1, 0]:  # Gaits count strides, and idles count seconds.
		var group := playing.filter(func(index: int) -> bool: return int(examples[index].paced or not data.loop) == paced)
		var ages := {}  # By name and by example: how long ago each such event was.
		for index: int in group:
			for event: Dictionary in examples[index].events:
				var part: float = (at[index] - event.time) / maxf(examples[index].length, 1e-9)
				ages.get_or_add(event.name, {}).get_or_add(index, []).append(part * _lap(index, paced))
		for name: String in ages:
			var weight := 0.0
			for index: int in ages[name]:
				weight += made.weights[index]
			if weight < maxf(OF_HEAVIEST * made.weights[(group if paced else playing)[0]], OF_ALL):
				continue
			var own: Array = ages[name].values()[0]
			var length := _lap(ages[name].keys()[0], paced)
			for one: float in own:
				var gap := length
				for other: float in own:
					gap = minf(gap, other - one if other > one else other - one + length)
				var led := _near(one, (length - gap) / 2.0, length)
				var age := 0.0
				for index: int in ages[name]:
					var nearest := INF
					for other: float in ages[name][index]:
						var offset := _near(other, led, _lap(index, paced)) - led
						nearest = offset if absf(offset) < absf(nearest) else nearest
					age += made.weights[index] * (led + nearest) / weight
				var moment: float = memory.now[paced] - age
				var is_due: bool = age >= -1e-6 and moment >= maxf(before[paced] - LATE * gap, memory.began[paced] - 1e-6)
				if is_due and moment > memory.last[paced].get(name, -INF) + gap / 2.0:
					memory.last[paced][name] = moment
					fired.append(name)
	return fired


## Returns the blended value of a curve, such as "contact_l", when the clips are at the times `at`.
func curve(made: Blend, at: PackedFloat64Array, name: String) -> float:
	var total := 0.0
	for index in examples.size():
		var own: Array = examples[index].curves.get(name, [0.0])
		var place := clampf(at[index] / maxf(examples[index].length, 1e-9), 0.0, 1.0) * (own.size() - 1)
		total += made.weights[index] * lerpf(own[floori(place)], own[ceili(place)], place - floorf(place))
	return total


func _lap(index: int, paced: int) -> float:
	return examples[index].strides if paced else examples[index].duration


## Returns `age`, whole laps more or less, as near as it gets `to` another.
func _near(age: float, to: float, lap: float) -> float:
	return age - lap * floorf((age - to) / lap + 0.5) if data.loop and lap else age


## Returns how many strides it takes for every playing clip to end where it starts, within reason.
func _strides(weights: PackedFloat64Array) -> int:
	var common := 1
	var most := 1
	for index in examples.size():
		if weights[index]:
			var own := int(examples[index].strides)
			var step := common
			while common % own and common <= MOST_STRIDES:
				common += step
			most = maxi(most, own)
	return common if common <= MOST_STRIDES else most


func _look_up(values: PackedFloat64Array) -> Blend:
	var made := Blend.new()
	made.weights.resize(examples.size())
	made.measured.resize(values.size())
	for corner in 1 << values.size():
		var share := 1.0
		var row := 0
		var step := 1
		for index in axes.size():
			var axis: Dictionary = axes[index]
			var points := int(axis.points)
			var place := remap(values[index], axis.min, axis.max, 0, points - 1) if axis.max > axis.min else 0.0
			var first := clampi(floori(place), 0, maxi(points - 2, 0))
			var far := (corner >> index) & 1
			share *= place - first if far else 1.0 - place + first
			row += (first + far) * step
			step *= points
		if share < 1e-9:
			continue
		var point: Dictionary = data.grid[row]
		for pair: Array in point.weights:
			made.weights[int(pair[0])] += share * pair[1]
		for index in values.size():
			made.measured[index] += share * point.measured[index]
	return made


func _solve(values: PackedFloat64Array) -> Blend:
	var solver: Dictionary = data.solver_data
	var points: Array[PackedFloat64Array] = []
	for point: Array in solver.points:
		points.append(PackedFloat64Array(point))
	var goal := _embed(solver, values)
	for axis in goal.size():
		goal[axis] = (goal[axis] - solver.centre[axis]) / solver.radius
	var asked := goal.duplicate()
	var found := _project(solver, points, asked)
	for _round in int(solver.refinements):
		var reached := _mix(points, found)
		for axis in goal.size():
			asked[axis] += goal[axis] - reached[axis]
		found = _project(solver, points, asked)

	# A trace of a gait would set the pace of an idle.
	var kept := 0.0
	for point in points.size():
		found[point] *= float(found[point] >= TRACE)
		kept += found[point]

	var made := Blend.new()
	made.measured = values
	made.weights.resize(examples.size())
	for point in points.size():
		for pair: Array in solver.shares[point]:
			made.weights[int(pair[0])] += found[point] / kept * pair[1]
	var paced := range(examples.size()).filter(func(index: int) -> bool: return examples[index].paced)
	var before := 0.0
	var after := 0.0
	for index: int in paced:
		if made.weights[index]:
			before += made.weights[index]
			made.weights[index] /= solver.dilution[index]
			after += made.weights[index]
	for index: int in paced:
		made.weights[index] *= before / after if after else 0.0
	return made


## Returns a request in the coordinates in which motion mixes in straight lines.
func _embed(solver: Dictionary, request: PackedFloat64Array) -> PackedFloat64Array:
	var values := request.duplicate()
	var reach: float = 1.0 if solver.pace_axis < 0 else absf(values[int(solver.pace_axis)]) / solver.fastest
	var straight := PackedFloat64Array()
	var circle := PackedFloat64Array()
	var turn := 0.0
	for index in axes.size():
		var name: String = axes[index].name
		if name.match("trajectory:?_forward"):
			var facing := atan2(request[index + 3], request[index + 2])
			turn = facing + TAU * floorf((turn - facing) / TAU + 0.5)
			var half := turn / 2.0
			var chord := maxf(sin(half) / half, 0.2) if half else 1.0
			values[index] = (request[index] * cos(half) + request[index + 1] * sin(half)) / chord
			values[index + 1] = (request[index + 1] * cos(half) - request[index] * sin(half)) / chord
			values[index + 2] = 0.0
			values[index + 3] = turn
		var radius: float = reach / solver.spans[index]
		if axes[index].wraps:
			circle.append(radius * cos(deg_to_rad(values[index])))
			circle.append(radius * sin(deg_to_rad(values[index])))
		else:
			straight.append(values[index] * (radius if name == "slope" else 1.0 / solver.spans[index]))
	return straight + circle


## The `projected` solver, by accelerated gradient steps on its one multiplier for each axis.
static func _project(
	solver: Dictionary, points: Array[PackedFloat64Array], goal: PackedFloat64Array
) -> PackedFloat64Array:
	var apart := PackedFloat64Array()
	for point in points:
		var squared := 0.0
		for axis in goal.size():
			squared += (point[axis] - goal[axis]) ** 2
		apart.append(sqrt(squared))
	var prior := PackedFloat64Array()
	for row: Array in solver.inverse:
		prior.append(_dot(PackedFloat64Array(row), apart))
	var softness := pow(solver.stiffness, -2.0)
	var step := 1.0 / (points.size() + softness)
	var momentum := (1.0 - sqrt(softness * step)) / (1.0 + sqrt(softness * step))
	var multipliers := PackedFloat64Array()
	multipliers.resize(goal.size())
	var ahead := multipliers.duplicate()
	var weights := prior.duplicate()
	for _round in 1000:
		for index in points.size():
			weights[index] = prior[index] + _dot(points[index], ahead)
		_onto_simplex(weights)
		var reached := _mix(points, weights)
		var left := 0.0
		for axis in goal.size():
			var gradient := reached[axis] - goal[axis] + softness * ahead[axis]
			var next := ahead[axis] - step * gradient
			ahead[axis] = next + momentum * (next - multipliers[axis])
			multipliers[axis] = next
			left += gradient * gradient
		if left < 1e-12:
			break
	return weights


## Changes `values` in place.
static func _onto_simplex(values: PackedFloat64Array) -> void:
	var level := -INF
	while true:
		var total := 0.0
		var count := 0
		for value in values:
			if value > level:
				total += value
				count += 1
		if not (total - 1.0) / count > level:
			break
		level = (total - 1.0) / count
	for index in values.size():
		values[index] = maxf(values[index] - level, 0.0)


## Returns a clip's events over `strides`, going round it as often as that takes.
static func _knots(example: Dictionary, strides: int) -> PackedFloat64Array:
	var phases: Array = example.sync.phases
	var knots := PackedFloat64Array()
	for k in floori(strides * phases.size() / float(example.strides)) + 1:
		knots.append(phases[k % phases.size()] + floorf(float(k) / phases.size()))
	return knots


## Maps `phase` through the knots `shared` (0 to 1) onto `own`, repeating, with no jump in pace at a knot.
static func _warp(phase: float, shared: PackedFloat64Array, own: PackedFloat64Array) -> float:
	var count := own.size() - 1
	var laps := floorf(phase)
	var piece := clampi(shared.bsearch(phase - laps, false) - 1, 0, count - 1)
	var slowness := PackedFloat64Array()
	for offset: int in [-1, 0, 1]:
		var k := posmod(piece + offset, count)
		slowness.append((shared[k + 1] - shared[k]) / (own[k + 1] - own[k]))
	var width := shared[piece + 1] - shared[piece]
	var rise := own[piece + 1] - own[piece]
	var leaving := 2.0 * width / (slowness[0] + slowness[1]) - rise
	var arriving := 2.0 * width / (slowness[1] + slowness[2]) - rise
	var t := (phase - laps - shared[piece]) / width
	return own[piece] + t * rise + t * (1.0 - t) * ((1.0 - t) * leaving - t * arriving) + laps * (own[count] - own[0])


static func _mix(points: Array[PackedFloat64Array], weights: PackedFloat64Array) -> PackedFloat64Array:
	var mixed := PackedFloat64Array()
	mixed.resize(points[0].size())
	for index in points.size():
		if weights[index]:
			var point := points[index]
			for axis in mixed.size():
				mixed[axis] += point[axis] * weights[index]
	return mixed


static func _dot(a: PackedFloat64Array, b: PackedFloat64Array) -> float:
	var total := 0.0
	for index in a.size():
		total += a[index] * b[index]
	return total
