"""`blendspace batch`: running a job file in Blender processes, here or on a Dask cluster. Only those load bpy."""
