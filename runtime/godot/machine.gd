# Plays a locomotion set: Godot's own state machine, with a blend space in each state.
# SPDX-License-Identifier: MIT
#
# A speed in the request sets off, turning by its turn_angle, and no speed stops. With a travel_angle it strafes.
# A strafe alone may also be one of these, with a state for each half of the directions.
extends "character.gd"

const Pacing := preload("pacing.gd")
const STANDING := 0.05  # Metres a second.
const AHEAD := 1.0  # Degrees.
const PAST_SIDEWAYS := 5.0  # Degrees after which the hips swing round, so that they do not keep swinging.

## The table of each state but the idle.
@export var table_files := {}

var state := &"Idle"

var _pacings := {}
var _going := {}  # The last request that had a speed. The walk keeps it until it can stop.
var _turn := 0.0
var _backing := false
var _leaving: Pacing
var _fade := 0.0  # Seconds in all.
var _faded := 0.0

@onready var _machine: AnimationNodeStateMachine = tree.tree_root
@onready var _playback: AnimationNodeStateMachinePlayback = tree.get(&"parameters/playback")


func _ready() -> void:
	for own: String in table_files:
		_pacings[StringName(own)] = Pacing.new(tree, _machine.get_node(own), "parameters/%s/" % own, table_files[own])
	super()


## Turns on the spot, to the left by `degrees`, as soon as the character stands.
func turn(degrees: float) -> void:
	_turn = degrees


func restart() -> void:
	state = &"Idle" if &"Move" in _pacings else &"Strafe"
	_leaving = null
	_playback.start(state)
	super()


func _play(seconds: float) -> Transform3D:
	var only_strafes := &"Move" not in _pacings
	var velocity := Vector2(request.get("velocity_forward", 0.0), request.get("velocity_left", 0.0))
	var aside := absf(wrapf(request.get("travel_angle", rad_to_deg(velocity.angle())), -180, 180))
	var moving: bool = only_strafes or request.get("speed", 0.0) > STANDING
	var strafing := only_strafes or (&"Strafe" in _pacings and aside > AHEAD)
	_backing = &"StrafeBack" in _pacings and aside > 90.0 + (-PAST_SIDEWAYS if _backing else PAST_SIDEWAYS)
	if moving:
		_going = request.duplicate()
	for own: StringName in _pacings:
		if own == (&"Strafe" if _backing else &"StrafeBack"):  # It fades out with the last request that was its own.
			continue
		# A one-shot keeps the request that it began with.
		if _pacings[own].table.data.loop or not (own == state or _pacings[own] == _leaving):
			_pacings[own].aim({"turn_angle": _turn} if own == &"Turn" else _going)

	var current: Pacing = _pacings.get(state)
	var before := current.part_at(current.phase) if current else 0.0
	_faded += seconds
	var level := minf(_faded / _fade, 1.0) if _fade else 1.0
	var parts: Array[Array] = []
	if current:
		parts += current.advance(seconds, level)
	if _leaving and level < 1.0:
		parts += _leaving.advance(seconds, 1.0 - level)
	else:
		_leaving = null
	var may_stop := true
	if state == &"Move" and (_machine.get_meta(&"stop_at") as float) < 1.0:
		var ahead := fposmod(_machine.get_meta(&"stop_at") - before, 1.0)
		may_stop = ahead <= fposmod(current.part_at(current.phase) - before, 1.0)
	tree.set(&"parameters/conditions/move", moving and not strafing)
	tree.set(&"parameters/conditions/strafe", moving and strafing and not _backing)
	tree.set(&"parameters/conditions/back", moving and strafing and _backing)
	tree.set(&"parameters/conditions/stop", not moving and may_stop)
	tree.set(&"parameters/conditions/turn", _turn != 0.0)
	tree.advance(seconds)
	if _playback.get_current_node() != state:
		_enter(_playback.get_current_node())

	current = _pacings.get(state)
	table = current.table if current else null
	blend = current.blend if current else null
	phase = current.phase if current else 0.0
	return _travel(parts, false)


func _enter(next: StringName) -> void:
	var entry := 0.0
	for index in _machine.get_transition_count():
		if _machine.get_transition_from(index) == state and _machine.get_transition_to(index) == next:
			_fade = _machine.get_transition(index).xfade_time
			entry = _machine.get_transition(index).get_meta(&"entry", 0.0)
	_leaving = _pacings.get(state)
	_faded = 0.0
	_memory.clear()
	state = next
	if next == &"Turn":
		_turn = 0.0
	if next in _pacings:
		_pacings[next].phase = 0.0
		if _leaving and _leaving.table.data.loop and _pacings[next].table.data.loop:  # The steps go on as they were.
			entry = _leaving.part_at(_leaving.phase)
		if entry:
			_pacings[next].seek(entry)
