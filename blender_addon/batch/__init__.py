"""`blendspace batch`: running a job file in Blender processes, here or on a Dask cluster. Only those load bpy."""

from .running import run_batch

__all__ = ["run_batch"]
