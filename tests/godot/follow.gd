# Gives characters a new request on each frame: godot --script follow.gd -- JOBS.json RESULTS.json
extends SceneTree


func _initialize() -> void:
	await process_frame
	var paths := OS.get_cmdline_user_args()
	var jobs: Array = JSON.parse_string(FileAccess.get_file_as_string(paths[0]))
	FileAccess.open(paths[1], FileAccess.WRITE).store_string(JSON.stringify(jobs.map(_follow)))
	quit()


func _follow(job: Dictionary) -> Array:
	var character: Node3D = load(job.scene).instantiate()
	root.add_child(character)
	var skeleton: Skeleton3D = character.find_children("*", "Skeleton3D")[0]
	var events := []
	var frames := []
	character.event.connect(func(name: String) -> void: events.append(name))
	for request: Dictionary in job.requests:
		character.request = request
		character.step(1.0 / 60.0)
		var toe := skeleton.global_transform * skeleton.get_bone_global_pose(skeleton.find_bone("toe.L")).origin
		frames.append({"phase": character.phase, "contact": character.curve("contact_l"), "events": events.duplicate()})
		frames[-1].merge({"state": character.get("state"), "speed": 60.0 * character.motion.origin.length()})
		frames[-1].toe = [toe.x, toe.y, toe.z]
		events.clear()
	character.free()
	return frames
