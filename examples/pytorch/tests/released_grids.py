"""Usage: released_grids.py FILE

Run with a release's package, this stores each grid's state_dict, with the samples that the grid then gave and
its state after more updates. test_release.py checks every release's file with the same rays and fields, so
keep them as they are.
"""

import copy
import sys

import torch
from marchkit_torch import nerfacc03 as v3
from marchkit_torch import nerfacc05 as v5

# The axes differ, so that a change of layout shows.
RESOLUTION = [5, 6, 7]
GRIDS = {
    "0.5 plain": lambda box: v5.OccGridEstimator(box, RESOLUTION),
    "0.5 cascaded": lambda box: v5.OccGridEstimator(box, RESOLUTION, levels=2),
    "0.3 plain": lambda box: v3.OccupancyGrid(box, RESOLUTION),
    "0.3 sphere": lambda box: v3.OccupancyGrid(box, RESOLUTION, v3.ContractionType.UN_BOUNDED_SPHERE),
    "0.3 tanh": lambda box: v3.OccupancyGrid(box, RESOLUTION, v3.ContractionType.UN_BOUNDED_TANH),
}


def update(grid, steps, center):
    def fog(points):
        return (1.3 - (points - torch.tensor(center)).norm(dim=1, keepdim=True)).clamp(min=0)

    every_n = grid.update_every_n_steps if isinstance(grid, v5.OccGridEstimator) else grid.every_n_step
    for step in steps:
        every_n(step, fog, occ_thre=0.5, warmup_steps=3, n=1)


def observe(grid):
    """The state, some samples, and the state after the warm-up's last update and the one that follows."""
    saved = copy.deepcopy(grid.state_dict())
    directions = torch.tensor([[x / 8, y / 8, -1.0] for x in range(-6, -1) for y in range(-3, 1)])
    origins = torch.tensor([2.0, 1.0, 3.0]).repeat(len(directions), 1)
    options = {"near_plane": 0.0, "far_plane": 8.0, "render_step_size": 0.25}
    if isinstance(grid, v5.OccGridEstimator):
        samples = grid.sampling(origins, directions, **options)
    else:
        samples = v3.ray_marching(origins, directions, grid=grid, **options)
    update(grid, (2, 3), [-0.6, 0.3, -0.4])
    return {"saved": saved, "samples": [each.clone() for each in samples], "updated": grid.state_dict()}


def trained(make):
    grid = make([-1.5, -1.25, -1.0, 1.25, 1.5, 1.75])
    if isinstance(grid, v5.OccGridEstimator):
        intrinsics = torch.tensor([[[14.0, 0, 4], [0, 14, 4], [0, 0, 1]]])
        grid.mark_invisible_cells(
            intrinsics, torch.tensor([[[1.0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, -4]]]), 8, 8
        )
        assert 0 < (grid.occs < 0).sum() < grid.occs.numel()
    update(grid, (0, 1), [0.5, 0.0, 0.25])
    return grid


if __name__ == "__main__":
    found = {name: observe(trained(make)) for name, make in GRIDS.items()}
    assert all(len(each["samples"][0]) > 0 for each in found.values())
    torch.save(found, sys.argv[1])
