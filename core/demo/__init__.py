"""The demo character's skeleton and clips, generated from a few numbers, so their true motion is known.

A `plan` says where the root goes and where the feet land. `trunk`, `height` and `legs` fit a body to it, in the manner
that a `Style` describes. Angles inside this package are in degrees, as gaits are described; `DemoClip` gives radians.
"""

from .body import demo_skeleton
from .catalogue import FPS, DemoClip, demo_clips

__all__ = ["FPS", "DemoClip", "demo_clips", "demo_skeleton"]
