"""Makes docs/images/web.png: `make pictures`."""

import os
import tempfile
import time
from pathlib import Path

import blendspace
from blendspace.blender_addon import api
from browser import THREE, Browser, serving

blendspace.register()
os.environ["BLENDSPACE_THREE"] = str(THREE)
space = api.find_space("Locomotion", api.add_demo())
api.set_request(space, {"speed": 3.2, "turn_rate": 35})
with tempfile.TemporaryDirectory() as folder, serving(folder) as url:
    api.export(space, folder, "web", warp=False)
    page = Browser()
    page.open(url, live=True, size=(1000, 680))
    page.play(2.2)
    time.sleep(1)  # It draws on the next frame of the display.
    page("picture", str(Path(__file__).parents[1] / "docs" / "images" / "web.png"))
    page.close()
blendspace.unregister()
