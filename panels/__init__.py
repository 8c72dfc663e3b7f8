"""The sidebar tab. Panels only draw."""

from . import axes, bake, examples, main, options

MODULES = (main, examples, axes, bake, options)
