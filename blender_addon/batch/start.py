"""The script that a worker runs, under Python or Blender. It loads the package it is part of, however installed."""

if __name__ == "__main__":
    import importlib
    import importlib.util
    import sys
    from pathlib import Path

    spec = importlib.util.spec_from_file_location("blendspace", Path(__file__).parents[2] / "__init__.py")
    assert spec and spec.loader
    sys.modules["blendspace"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["blendspace"])
    importlib.import_module("blendspace.blender_addon.cli.worker").serve()
