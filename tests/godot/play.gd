# Plays characters at requests and records them: godot --script play.gd -- JOBS.json RESULTS.json
extends SceneTree


func _initialize() -> void:
	await process_frame
	var paths := OS.get_cmdline_user_args()
	var jobs: Array = JSON.parse_string(FileAccess.get_file_as_string(paths[0]))
	FileAccess.open(paths[1], FileAccess.WRITE).store_string(JSON.stringify(jobs.map(_play)))
	quit()


## Returns each bone's place in the world, at the start and after each step.
func _play(job: Dictionary) -> Dictionary:
	var character: Node3D = load(job.scene).instantiate()
	character.request = job.get("first", job.request)
	root.add_child(character)
	for _step in int(job.get("lead_in", 0)):
		character.step(job.seconds)
	character.request = job.request
	var seconds: float = job.seconds
	if job.get("strides"):  # Steps of so many strides, however long those last here.
		character.step(0.01)
		seconds = job.strides * 0.01 / character.phase
		character.restart()
		character.transform = Transform3D.IDENTITY
	var skeleton: Skeleton3D = character.find_children("*", "Skeleton3D")[0]
	var bones := range(skeleton.get_bone_count())
	var frames := []
	var phases := []
	for step in int(job.steps) + 1:
		if step:
			character.step(seconds)
		phases.append(character.phase)
		frames.append(bones.map(func(bone): return _rows(skeleton.global_transform * skeleton.get_bone_global_pose(bone))))
	var found := {"bones": bones.map(skeleton.get_bone_name), "frames": frames, "phases": phases}
	found.merge({"root": character.root_bone, "seconds": seconds})
	character.free()
	return found


func _rows(place: Transform3D) -> Array:
	return [0, 1, 2].map(func(k): return [place.basis.x[k], place.basis.y[k], place.basis.z[k], place.origin[k]])
