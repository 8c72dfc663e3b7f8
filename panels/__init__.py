"""The sidebar tab. Panels only draw."""

from . import (
    axes,
    bake,
    cleanup,
    cryengine,
    driving,
    engines,
    examples,
    faces,
    graph,
    main,
    members,
    model,
    options,
    quality,
    solver,
)

MODULES = (
    main,
    graph,
    members,
    examples,
    axes,
    faces,
    cleanup,
    quality,
    bake,
    driving,
    engines,
    cryengine,
    options,
    solver,
    model,
)
