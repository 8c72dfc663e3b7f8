# A place to try a character: keys steer it, and the camera follows.
# SPDX-License-Identifier: MIT
extends Node3D

const KEYS := [[KEY_W, KEY_S], [KEY_A, KEY_D], [KEY_E, KEY_Q], [KEY_R, KEY_F], [KEY_T, KEY_G], [KEY_Y, KEY_H]]
const ARROWS := [[KEY_UP, KEY_DOWN], [KEY_LEFT, KEY_RIGHT]]
const SWEEP := 2.5  # Seconds for a key to cross a range.
const PAUSE := 0.6  # Seconds before a one-shot plays again.
const AHEAD := "trajectory:%d_%s"

@export var title := ""
## What the keys change. Each has a name, unit, min, max, wraps, and the value that it starts at.
@export var controls: Array[Dictionary] = []
## The character takes a trajectory, which the speed and turn rate describe.
@export var trajectory := false
## The character's height, in metres.
@export var size := 1.8
## Where it faces.
@export var forward := Vector3.BACK

var _values := {}
var _yaw := 0.0
var _waited := 0.0

@onready var _character: Node3D = $Character


func _ready() -> void:
	for control in controls:
		_values[control.name] = control.start
	_process(0.0)


func _process(delta: float) -> void:
	var lines := [title]
	for index in controls.size():
		var control := controls[index]
		var keys := ""
		if index < KEYS.size():
			var push := _push(KEYS[index]) + (_push(ARROWS[index]) if index < ARROWS.size() else 0.0)
			var value: float = _values[control.name] + push * (control.max - control.min) * delta / SWEEP
			var circles: bool = control.wraps and control.max - control.min > 359.0
			_values[control.name] = (wrapf if circles else clampf).call(value, control.min, control.max)
			keys = "%s / %s" % KEYS[index].map(OS.get_keycode_string)
		lines.append("%s    %s  %.2f %s" % [keys, control.name, _values[control.name], control.unit])
	$Text.text = "\n".join(lines)
	_character.request = _values.merged(_arc() if trajectory else {})

	if not _character.loops and _character.phase > 1.0 - 1e-6:
		_waited += delta
		if _waited > PAUSE:
			_waited = 0.0
			_character.restart()

	var at := _character.position
	_yaw = lerp_angle(_yaw, _character.rotation.y, 1.0 - exp(-2.0 * delta))
	var behind := forward.rotated(Vector3.UP, _yaw + 0.68 * PI)
	$Camera.look_at_from_position(at + size * (2.0 * behind + 0.9 * Vector3.UP), at + 0.5 * size * Vector3.UP)
	$Ground.position = at  # Its pattern stays with the world.


func _push(keys: Array) -> float:
	return float(Input.is_physical_key_pressed(keys[0])) - float(Input.is_physical_key_pressed(keys[1]))


## Returns the trajectory of a steady arc.
func _arc() -> Dictionary:
	var values := {}
	for moment: int in [1, 2, 3]:
		var half := deg_to_rad(_values.turn_rate) * moment / 6.0
		var chord: float = _values.speed * moment / 3.0 * (sin(half) / half if half else 1.0)
		values[AHEAD % [moment, "forward"]] = chord * cos(half)
		values[AHEAD % [moment, "left"]] = chord * sin(half)
		values[AHEAD % [moment, "facing_forward"]] = cos(2.0 * half)
		values[AHEAD % [moment, "facing_left"]] = sin(2.0 * half)
	return values
