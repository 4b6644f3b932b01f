"""marchkit's ray marching for PyTorch.

The names here never wait for the GPU, so a CUDA graph can capture a whole training step. For nerfacc's
interfaces, import `nerfacc05` or `nerfacc03` from this package.
"""

from . import _operators  # noqa: F401  It registers them.
from ._alias import install_as_nerfacc
from ._direct.compositing import Composited, composite
from ._direct.depths import depth_moments, median_depth
from ._direct.grid import Grid
from ._direct.marching import Hits, first_hit, march, march_cells, prune_invisible
from ._direct.points import sample_points
from ._direct.rays import Rays
from ._direct.resumable import ResumableBatch
from ._direct.samples import Report, Samples
from ._direct.sources import Activated, OpacitySource, activated, from_alpha, from_density
from ._direct.surfaces import compute_neus_alpha
from ._direct.volumes import line_integrals
from ._native import built_with_cuda

__version__ = "0.2.0"

__all__ = [
    "Activated",
    "Composited",
    "Grid",
    "Hits",
    "OpacitySource",
    "Rays",
    "Report",
    "ResumableBatch",
    "Samples",
    "__version__",
    "activated",
    "built_with_cuda",
    "composite",
    "compute_neus_alpha",
    "depth_moments",
    "first_hit",
    "from_alpha",
    "from_density",
    "install_as_nerfacc",
    "line_integrals",
    "march",
    "march_cells",
    "median_depth",
    "prune_invisible",
    "sample_points",
]
