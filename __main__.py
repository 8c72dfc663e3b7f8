"""The console script, and `python -m blendspace`."""

import os


def run() -> None:
    # Read once, as numpy loads. Our arrays are small, so its other threads would only spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from .blender_addon import cli

    cli.run()


if __name__ == "__main__":
    run()
