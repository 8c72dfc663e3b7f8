# Answers test vectors with the reader: godot --script answer.gd -- NAMES.json RESULTS.json
extends SceneTree

const BlendTable := preload("blendspace.gd")


func _initialize() -> void:
	var paths := OS.get_cmdline_user_args()
	var results := {}
	for name: String in _read(paths[0]):
		var table := BlendTable.new(_read("res://%s.table.json" % name))
		results[name] = []
		for case: Dictionary in _read("res://%s.vectors.json" % name):
			var blend := table.blend(case.request)
			var answer := {"weights": blend.weights, "stride": blend.stride, "times": table.times(blend, case.phase, 5.0)}
			answer.merge({"later": table.advance(blend, case.phase, 0.25), "measured": blend.measured})
			results[name].append(answer)
	FileAccess.open(paths[1], FileAccess.WRITE).store_string(JSON.stringify(results))
	quit()


func _read(path: String) -> Variant:
	return JSON.parse_string(FileAccess.get_file_as_string(path))
