"""The library's reference cases, through both interfaces."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from marchkit_torch import _bins
from marchkit_torch import nerfacc03 as v3
from marchkit_torch import nerfacc05 as v5
from support import close

CASES = Path(__file__).resolve().parents[3] / "tests/reference/cases"
# Neither of nerfacc's interfaces has these operations.
HEADERS_ONLY = (
    "blurred_interlevel",
    "cone_gaussians",
    "first_crossing",
    "line_integral",
    "power_spacing",
    "render_volume",
    "sort_samples",
)
NAMES = sorted(folder.name for folder in CASES.iterdir() if folder.name.split(".")[0] not in HEADERS_ONLY)


def check_gradients(outputs, upstream, inputs, expected):
    for found, wanted in zip(torch.autograd.grad(outputs, inputs, upstream), expected):
        close(found, wanted, gradient=True)


def check_samples(c, rays, t_starts, t_ends):
    close(rays, c.out_ray_indices)
    close(t_starts.flatten(), c.out_t_starts)
    close(t_ends.flatten(), c.out_t_ends)


def ray_box(c):
    for found, expected in zip(
        v5.ray_aabb_intersect(c.origins, c.directions, c.boxes), (c.out_t_min, c.out_t_max, c.out_hit)
    ):
        close(found, expected)
    t_min, t_max = v3.ray_aabb_intersect(c.origins, c.directions, c.boxes[0])
    hit = c.out_hit[:, 0]
    close(t_min[hit], c.out_t_min[hit, 0].clamp_min(0))
    close(t_max[hit], c.out_t_max[hit, 0])
    assert ((t_max[~hit] == 1e10) | (t_max[~hit] < 0)).all()


def contract(c):
    kind, box = v3.ContractionType(int(c.contraction)), c.box.flatten()
    close(v3.contract(c.points, box, kind), c.out_unit)
    close(v3.contract_inv(c.out_unit, box, kind), c.out_inverse_of_unit)
    cells = c.occupancy.reshape(c.occupancy.shape[-3:])
    close(v3.query_grid(c.points, box, cells, kind), c.out_occupied)
    close(v3.query_grid(c.points, box, cells * 2.5, kind), c.out_occupied * 2.5)


def march(c):
    options = {
        "t_min": c.t_min,
        "t_max": c.t_max,
        "render_step_size": float(c.step),
        "cone_angle": float(c.cone_angle),
    }
    box, size = c.box.flatten(), list(c.occupancy.shape[1:])
    if c.start_at_box:
        options["t_min"] = c.t_min.maximum(v3.ray_aabb_intersect(c.origins, c.directions, box)[0])
    if len(c.occupancy) == 1:
        old = v3.OccupancyGrid(box, size, v3.ContractionType(int(c.contraction)))
        old._binary = c.occupancy[0]
        check_samples(c, *v3.ray_marching(c.origins, c.directions, grid=old, **options))
    if int(c.contraction) == 0:
        grid = v5.OccGridEstimator(box, size, len(c.occupancy))
        grid.binaries = c.occupancy
        check_samples(c, *grid.sampling(c.origins, c.directions, **options))
        edges, samples, _ = v5.traverse_grids(
            c.origins, c.directions, c.occupancy, grid.aabbs, *options.values()
        )
        check_samples(c, samples.ray_indices, edges.vals[edges.is_left], edges.vals[edges.is_right])


def march_cells(c):
    boxes = v5.OccGridEstimator(c.box.flatten(), 1, len(c.occupancy)).aabbs
    edges, samples, _ = v5.traverse_grids(c.origins, c.directions, c.occupancy, boxes, c.t_min, c.t_max, 0.0)
    check_samples(c, samples.ray_indices, edges.vals[edges.is_left], edges.vals[edges.is_right])


def cell_walk(c):
    """The package offers the intervals, and not the cells, runs or hits that these cases also hold."""
    march_cells(c)


def composite(c, kind):
    source, rgb = getattr(c, kind).requires_grad_(), c.rgb.requires_grad_()
    field, n = "rgb_sigma_fn" if kind == "density" else "rgb_alpha_fn", int(c.n_rays)
    color, opacity, depth, extras = v5.rendering(
        c.t_starts,
        c.t_ends,
        c.ray_indices,
        n,
        render_bkgd=c.background,
        expected_depths=False,
        **{field: lambda *_: (rgb, source)},
    )
    outputs = (color, opacity[:, 0], depth[:, 0], extras["weights"])
    for found, expected in zip(
        (*outputs, extras["trans"]),
        (c.out_color, c.out_opacity, c.out_depth, c.out_weights, c.out_transmittance),
    ):
        close(found, expected)
    upstream = (c.grad_color, c.grad_opacity, c.grad_depth, c.grad_weights)
    check_gradients(outputs, upstream, (source, rgb), (getattr(c, f"out_grad_{kind}"), c.out_grad_rgb))

    inputs = (c.t_starts, c.t_ends, source) if kind == "density" else (source,)
    limits = {"early_stop_eps": float(c.early_stop_eps), "alpha_thre": float(c.alpha_thre)}
    close(
        getattr(v5, f"render_visibility_from_{kind}")(*inputs, ray_indices=c.ray_indices, **limits),
        c.out_visible,
    )
    close(getattr(v5, f"render_weight_from_{kind}")(*inputs, ray_indices=c.ray_indices)[0], c.out_weights)
    columns, info = [x[:, None] for x in inputs], v3.pack_info(c.ray_indices, n)
    close(getattr(v3, f"render_weight_from_{kind}")(*columns, packed_info=info)[:, 0], c.out_weights)
    close(
        getattr(v3, f"render_transmittance_from_{kind}")(*columns, packed_info=info)[:, 0],
        c.out_transmittance,
    )
    old = v3.rendering(
        c.t_starts[:, None],
        c.t_ends[:, None],
        c.ray_indices,
        n,
        render_bkgd=c.background,
        **{field: lambda *_: (rgb, source[:, None])},
    )
    for found, expected in zip(old, (color, opacity, depth)):
        assert torch.equal(found, expected)


def scan(c):
    info = v5.pack_info(c.ray_indices, int(c.n_rays))
    close(info, c.out_packed_info)
    values = c.values.requires_grad_()
    for name in ("inclusive_sum", "exclusive_sum", "inclusive_prod", "exclusive_prod"):
        for rays in ({"packed_info": info.clone()}, {"indices": c.ray_indices}):
            output = getattr(v5, name)(values, **rays)
            close(output, getattr(c, f"out_{name}"))
            check_gradients(output, c.grad, values, [getattr(c, f"out_grad_{name}")])


def distortion(c):
    weights, n = c.weights.requires_grad_(), int(c.n_rays)
    new = v5.distortion(weights, c.t_starts, c.t_ends, c.ray_indices, n)[:, 0]
    old = v3.loss_distortion(v3.pack_info(c.ray_indices, n), weights, c.t_starts[:, None], c.t_ends[:, None])
    for loss in (new, old):
        close(loss, c.out_loss)
        check_gradients(loss, c.grad_loss, weights, [c.out_grad_weights])


def resample_centers(c):
    n = int(c.n_intervals)
    edges, samples = v5.importance_sampling(v5.RayIntervals(c.edges), c.cdf, n)
    close(edges.vals, c.out_edges)
    close(samples.vals, c.out_centers)
    edges, samples = v5.importance_sampling(v5.RayIntervals(c.edges), c.cdf, torch.full((len(c.cdf),), n))
    close(edges.vals, c.out_edges.flatten())
    close(samples.vals, c.out_centers.flatten())


def resample_edges(c):
    info = v3.pack_info(c.ray_indices, int(c.n_rays))
    info, t_starts, t_ends = v3.ray_resampling(
        info, c.t_starts[:, None], c.t_ends[:, None], c.weights, int(c.n_intervals)
    )
    assert info.dtype == torch.int32
    close(info, c.out_packed_info)
    close(t_starts[:, 0], c.out_t_starts)
    close(t_ends[:, 0], c.out_t_ends)


def searchsorted(c):
    left, right = v5.searchsorted(v5.RayIntervals(c.keys), v5.RaySamples(c.queries))
    close(left, c.out_left)
    close(right, c.out_right)


def interlevel(c):
    loss = _bins.Interlevel.apply(c.edges, c.cdf, c.proposal_edges, c.proposal_cdf.requires_grad_())
    close(loss, c.out_loss)
    check_gradients(loss, c.grad_loss, c.proposal_cdf, [c.out_grad_proposal_cdf])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.filterwarnings("ignore:the grid is empty", "ignore:rays were cut short")
def test_case(device, name):
    case = SimpleNamespace(
        **{file.stem: torch.from_numpy(np.load(file)).to(device) for file in (CASES / name).glob("*.npy")}
    )
    operation = name.split(".")[0]
    if operation.startswith("composite_"):
        composite(case, operation.removeprefix("composite_"))
    else:
        globals()[operation](case)
