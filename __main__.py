"""`python -m blendspace`."""

if __name__ == "__main__":
    from .blender_addon.cli import run

    run()
