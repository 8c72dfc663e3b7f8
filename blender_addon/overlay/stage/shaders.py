"""A crowd on the GPU: `runtime/crowd.glsl` poses it, and one instanced draw skins every figure."""

from __future__ import annotations

import math
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ....core.view.crowd import Crowd
from .figures import Figures

_SOURCE = Path(__file__).parents[3] / "runtime" / "crowd.glsl"
_DECLARED = "/* End of the declarations. */"  # Blender writes its own, for whichever graphics API it runs on.
_GROUP = (16, 4)  # Joints and figures, as in the shader.
_WIDTH = 4096  # Texels in a row of a table.
_BLEND_TABLES = ("poses", "figures", "tracks", "keys")

_VERTEX = """
void main()
{
  mat4 skin = mat4(0.0);
  mat4 place = mat4(1.0);
  for (int row = 0; row < 3; row++) {
    for (int i = 0; i < 4; i++) {
      skin[row] += weights[i] * texelFetch(skinning, ivec2(3 * int(joints[i]) + row, gl_InstanceID), 0);
    }
    place[row] = texelFetch(spots, ivec2(row, gl_InstanceID), 0);
  }
  skin[3][3] = 1.0;
  gl_Position = view * (vec4(point, 1.0) * skin * place);
  facing = (vec4(normal, 0.0) * skin * place * eye).xyz;
  vec4 tint = texelFetch(spots, ivec2(3, gl_InstanceID), 0);
  albedo = mix(color, pow(tint.rgb, vec3(2.2)), tint.a);
}
"""
_FRAGMENT = """
void main()
{
  /* Lit from over the viewer's shoulder, on whichever side shows: meshes come with their faces either way round. */
  vec3 way = normalize(facing) * (facing.z < 0.0 ? -1.0 : 1.0);
  float light = 0.22 + 0.85 * max(dot(way, vec3(-0.35, 0.55, 0.76)), 0.0);
  fragColor = vec4((albedo + 0.02) * light, 1.0);
}
"""


def can_compute() -> bool:
    return _compute_shaders() is not None


def skinning(crowd: Crowd, strides: float, seconds: float) -> Any:
    """Return a texture of the crowd's skinning matrices: a row for each figure, with three texels for each joint."""
    shaders = _compute_shaders()
    if shaders is None:
        return _texture(crowd.skinning(strides, seconds).reshape(crowd.count, -1, 4))
    (blend, skin), tables, counts = shaders, _tables(crowd), (len(crowd.nodes), crowd.count)
    blend.bind()
    blend.uniform_float("clock", (strides, seconds))
    for shader, inputs, result in ((blend, _BLEND_TABLES, "locals"), (skin, ("joints", "locals"), "skinning")):
        shader.bind()
        shader.uniform_int("counts", counts)
        for name in inputs:
            shader.uniform_sampler(name, tables[name])
        shader.image("result", tables[result])
        gpu.compute.dispatch(shader, math.ceil(counts[0] / _GROUP[0]), math.ceil(counts[1] / _GROUP[1]), 1)
    return tables["skinning"]


def paint(figures: Figures, matrices: Any, placements: np.ndarray, tints: np.ndarray, window: int) -> None:
    """Draw the first figures, with their `skinning` matrices, (count, 4, 4) `placements` and (count, 4) `tints`."""
    shader, spots = _skinning_shader(), _texture(np.concatenate([placements[:, :3], tints[:, None]], axis=1))
    eye = gpu.matrix.get_model_view_matrix()
    shader.bind()
    shader.uniform_float("view", gpu.matrix.get_projection_matrix() @ eye)
    shader.uniform_float("eye", eye.transposed())
    shader.uniform_sampler("skinning", matrices)
    shader.uniform_sampler("spots", spots)
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.depth_mask_set(True)
    _batch(figures, window).draw_instanced(shader, instance_count=len(placements))
    gpu.state.depth_mask_set(False)
    gpu.state.depth_test_set("NONE")


@cache
def _compute_shaders() -> tuple[Any, Any] | None:
    source, shaders = _SOURCE.read_text(encoding="utf-8").partition(_DECLARED)[2], []
    for blends in (True, False):
        info: Any = gpu.types.GPUShaderCreateInfo()
        for slot, name in enumerate(_BLEND_TABLES if blends else ("joints", "locals"), 1):
            info.sampler(slot, "FLOAT_2D", name)
        info.image(0, "RGBA32F", "FLOAT_2D", "result", qualifiers={"WRITE"})
        info.push_constant("IVEC2", "counts")
        if blends:
            info.push_constant("VEC2", "clock")
        info.local_group_size(*_GROUP)
        info.compute_source("#define BLEND\n" * blends + source)
        try:
            shaders.append(gpu.shader.create_from_info(info))
        except Exception:  # Blender raises nothing narrower for a shader that the driver refuses.
            return None
    return shaders[0], shaders[1]


@cache
def _skinning_shader() -> Any:
    info: Any = gpu.types.GPUShaderCreateInfo()
    between: Any = gpu.types.GPUStageInterfaceInfo("blendspace_figure")
    between.smooth("VEC3", "facing")
    between.smooth("VEC3", "albedo")
    for slot, name in enumerate(("point", "normal", "color", "joints", "weights")):
        info.vertex_in(slot, "VEC3" if slot < 3 else "VEC4", name)
    info.vertex_out(between)
    info.fragment_out(0, "VEC4", "fragColor")
    info.push_constant("MAT4", "view")
    info.push_constant("MAT4", "eye")
    info.sampler(0, "FLOAT_2D", "skinning")
    info.sampler(1, "FLOAT_2D", "spots")
    info.vertex_source(_VERTEX)
    info.fragment_source(_FRAGMENT)
    return gpu.shader.create_from_info(info)


@lru_cache(maxsize=1)
def _tables(crowd: Crowd) -> dict[str, Any]:
    tables = {}
    for name in ("joints", *_BLEND_TABLES):
        table = getattr(crowd, name)
        tables[name] = _texture(np.pad(table, ((0, -len(table) % _WIDTH), (0, 0))).reshape(-1, _WIDTH, 4))
    for name in ("locals", "skinning"):
        tables[name] = gpu.types.GPUTexture((3 * len(crowd.nodes), crowd.count), format="RGBA32F")
    return tables


@lru_cache(maxsize=2)
def _batch(figures: Figures, window: int) -> Any:
    """A batch belongs to the `window` that it was first drawn in."""
    assert figures.crowd is not None
    mesh, joints = figures.mesh, figures.crowd.nodes.searchsorted(figures.mesh.nodes)
    content = {
        "point": mesh.points,
        "normal": mesh.normals,
        "color": mesh.colors,
        "joints": joints,
        "weights": mesh.weights,
    }
    floats: Any = {name: np.ascontiguousarray(values, np.float32) for name, values in content.items()}
    triangles: Any = np.ascontiguousarray(mesh.triangles, np.int32)
    return batch_for_shader(_skinning_shader(), "TRIS", floats, indices=triangles)


def _texture(texels: np.ndarray) -> Any:
    """Return a texture of (height, width, 4) `texels`."""
    flat: Any = np.ascontiguousarray(texels, np.float32).ravel()
    data = gpu.types.Buffer("FLOAT", len(flat), flat)
    return gpu.types.GPUTexture(texels.shape[1::-1], format="RGBA32F", data=data)


def _free(*_: Any) -> None:
    _tables.cache_clear()
    _batch.cache_clear()


HANDLERS = {"load_pre": _free}


def unregister() -> None:
    _free()
    _compute_shaders.cache_clear()
    _skinning_shader.cache_clear()
