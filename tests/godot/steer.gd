# Runs a stage with keys held down: godot --fixed-fps 60 --script steer.gd -- JOB.json RESULT.json
extends SceneTree


func _initialize() -> void:
	await process_frame
	var paths := OS.get_cmdline_user_args()
	var job: Dictionary = JSON.parse_string(FileAccess.get_file_as_string(paths[0]))
	var found := []
	RenderingServer.render_loop_enabled = false  # Drawing every frame in software is slow.
	for scene: String in job.scenes:
		var stage: Node3D = load(scene).instantiate()
		root.add_child(stage)
		var character: Node3D = stage.get_node("Character")
		await _frames(2)
		var before := {"request": character.request, "speed": 60.0 * character.motion.origin.length()}
		_hold(job["keys"], true)
		await _frames(30)
		_hold(job["keys"], false)
		await _frames(job.get("then", 2))
		var after := {"request": character.request, "speed": 60.0 * character.motion.origin.length()}
		var clips: AnimationPlayer = character.get_node("Model/AnimationPlayer")
		found.append({"before": before, "after": after, "text": stage.get_node("Text").text})
		found[-1].clips = clips.get_animation_list()
		if "pictures" in job:
			RenderingServer.force_draw()
			root.get_texture().get_image().save_png(job.pictures[found.size() - 1])
		stage.free()
	FileAccess.open(paths[1], FileAccess.WRITE).store_string(JSON.stringify(found))
	quit()


func _frames(count: int) -> void:
	for _frame in count:
		await process_frame


func _hold(keys: Array, pressed: bool) -> void:
	for key: String in keys:
		var event := InputEventKey.new()
		event.physical_keycode = OS.find_keycode_from_string(key)
		event.pressed = pressed
		Input.parse_input_event(event)
