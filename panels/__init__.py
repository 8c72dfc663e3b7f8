"""The sidebar tab. Panels only draw."""

from . import axes, bake, cleanup, cryengine, examples, faces, graph, main, options, quality

MODULES = (main, graph, examples, axes, faces, cleanup, quality, bake, cryengine, options)
