"""Sampling, updates, checkpoints, and edits to the grid's tensors."""

import copy
import math

import pytest
import torch
from marchkit_torch import _layout
from marchkit_torch import nerfacc03 as v3
from marchkit_torch import nerfacc05 as v5
from support import BOX, close, full_grid, one_ray, random_rays


def count(grid):
    return len(grid.sampling(*one_ray(), render_step_size=0.25)[0])


def ball(points):
    return (points.norm(dim=1, keepdim=True) < 0.6).float()


def test_samples_do_not_depend_on_the_batch_before(device):
    full, sparse = full_grid(), full_grid()
    sparse.binaries[0, 1:] = False
    for grid, n in [(sparse, 2), (full, 8), (full, 8), (sparse, 2)]:
        rays, t_starts, t_ends = grid.sampling(*one_ray(), render_step_size=0.25)
        assert rays.tolist() == [0] * n
        assert t_starts.tolist() == [1 + 0.25 * k for k in range(n)] == (t_ends - 0.25).tolist()


@pytest.mark.parametrize("samples", [2048, 8192])
def test_marched_rays_render_whether_short_or_long(device, samples):
    def field(t_starts, *_):
        return torch.ones(len(t_starts), 3), density.expand(len(t_starts))

    density, rays = torch.tensor(0.5, requires_grad=True), [x.repeat(3, 1) for x in one_ray()]
    indices, *distances = full_grid().sampling(*rays, lambda *x: field(*x)[1], render_step_size=2 / samples)
    assert len(indices) == 3 * samples
    opacities = v5.rendering(*distances, indices, 3, field)[1]
    close(opacities, [[1 - math.exp(-1)]] * 3)
    close(torch.autograd.grad(opacities.sum(), density)[0], 6 * math.exp(-1))


def test_edits_take_effect(device):
    grid = full_grid()
    assert count(grid) == 8
    grid.binaries[0, 0] = False
    assert count(grid) == 6
    grid.binaries = torch.ones(1, 2, 2, 2, dtype=torch.bool)
    assert count(grid) == 8
    grid.binaries.data = torch.arange(8).view(1, 2, 2, 2) > 3
    assert count(grid) == count(copy.deepcopy(grid)) == 4
    grid.aabbs *= 2
    assert count(grid) == 8
    grid.binaries.data.fill_(True)
    assert count(grid) == 16
    with torch.inference_mode():
        grid = full_grid()
        assert count(grid) == 8
        grid.binaries[0, 0] = False
        assert count(grid) == 6


def test_returned_indices_need_no_conversion_until_edited(device, monkeypatch):
    rays, t_starts, _ = full_grid().sampling(*(x.repeat(2, 1) for x in one_ray()), render_step_size=0.25)
    with monkeypatch.context() as patch:
        patch.delattr(_layout, "_convert")
        close(v5.pack_info(rays, 2), [[0, 8], [8, 8]])
    rays[4:8] = 1
    close(v5.accumulate_along_rays(torch.ones_like(t_starts), None, rays, 2), [[4.0], [12.0]])


def test_inference_mode_needs_no_conversion_either(device, monkeypatch):
    grid, rays = full_grid(), [x.repeat(2, 1) for x in one_ray()]
    with torch.inference_mode():
        indices, t_starts, t_ends = grid.sampling(*rays, lambda t, *_: t * 0, render_step_size=0.25)
        with monkeypatch.context() as patch:
            patch.delattr(_layout, "_convert")
            for info in (v5.pack_info(indices, 2), v3.pack_info(indices, 2)):
                close(v5.inclusive_sum(t_ends - t_starts, info)[7:9], [2.0, 0.25])
            close(v5.accumulate_along_rays(t_ends - t_starts, None, indices, 2), [[2.0], [2.0]])
        indices[4:8] = 1
        close(v5.accumulate_along_rays(t_ends - t_starts, None, indices, 2), [[1.0], [3.0]])


def test_indices_first_seen_in_inference_mode_can_train(device):
    indices, weights = torch.tensor([1, 0, 1]), torch.ones(3, requires_grad=True)
    with torch.inference_mode():
        v5.accumulate_along_rays(weights, None, indices, 2)
    v5.accumulate_along_rays(weights, None, indices, 2)[1].backward()
    close(weights.grad, [1.0, 0, 1])


def test_pruning_is_visibility(device):
    grid, rays = full_grid(), random_rays(200)
    grid.occs.fill_(0.3)

    def sigma(t_starts, *_):
        assert not torch.is_grad_enabled()
        return 20 * (t_starts * 37).sin().abs()

    indices, t_starts, t_ends = samples = grid.sampling(*rays, render_step_size=0.05)
    with torch.no_grad():
        sigmas = sigma(t_starts)
    for alpha_thre in (0.0, 0.2, 0.9):
        keep = v5.render_visibility_from_density(
            t_starts, t_ends, sigmas, None, indices, alpha_thre=min(alpha_thre, 0.3)
        )
        assert 0 < keep.sum() < len(keep)
        for found, every in zip(
            grid.sampling(*rays, sigma, render_step_size=0.05, alpha_thre=alpha_thre), samples
        ):
            assert torch.equal(found, every[keep])
    _, t_starts, _ = v3.ray_marching(
        *one_ray(),
        scene_aabb=torch.tensor(BOX),
        render_step_size=0.25,
        early_stop_eps=0.2,
        alpha_fn=lambda t, *_: torch.full_like(t, 0.5),
    )
    close(t_starts, [[1.0], [1.25], [1.5]])


def test_jitter_follows_the_seed(device):
    grid, rays = full_grid(), [x.repeat(500, 1) for x in one_ray()]
    draws = []
    for seed in (1, 1, 2):
        torch.manual_seed(seed)
        draws.append(grid.sampling(*rays, render_step_size=0.25, stratified=True)[1])
    assert torch.equal(draws[0], draws[1]) and not torch.equal(draws[0], draws[2])
    assert (draws[0] % 0.25).mean().item() == pytest.approx(0.125, abs=0.02)


def test_traversal_resumes(device):
    grid = full_grid()
    grid.binaries[0, 1] = False
    rays, near, found = [x.repeat(2, 1) for x in one_ray()], None, []
    for stop in (2.5, 3.0):
        edges, samples, near = v5.traverse_grids(
            *rays, grid.binaries, grid.aabbs, near, None, 0.25, 0.0, 4, True, torch.tensor([False, True])
        )
        assert samples.vals.shape == (4,) and edges.vals.shape == (8,) and near[1] == stop
        assert (samples.ray_indices[samples.is_valid] == 1).all()
        found += edges.vals[edges.is_left].tolist()
    assert found == [1.0, 1.25, 2.0, 2.25, 2.5, 2.75]


def test_limits_and_an_untouched_grid_warn(device):
    with pytest.warns(UserWarning, match="cut short"):
        assert len(full_grid().sampling(torch.tensor([[-40000.0, 0, 0]]), one_ray()[1])[0]) == 0
    with pytest.warns(UserWarning, match="never been updated") as warned:
        assert count(v5.OccGridEstimator(BOX, 4)) == 0
    assert warned[0].filename == __file__
    assert len(full_grid().sampling(torch.empty(0, 3), torch.empty(0, 3))[0]) == 0


def test_update_rule(device):
    grid = v5.OccGridEstimator(BOX, [2, 1, 1])
    grid.update_every_n_steps(0, lambda x: torch.full((len(x), 1), 1e-3))
    assert grid.binaries.all()
    grid.occs.fill_(0.5)
    grid.update_every_n_steps(1, lambda x: 1 / 0)
    grid.update_every_n_steps(16, lambda x: torch.where(x[:, 0] < 0, torch.nan, 0.5))
    close(grid.occs, [0.475, 0.5])
    grid.occs[0] = -1
    grid.update_every_n_steps(32, lambda x: torch.ones(len(x)))
    close(grid.occs, [-1.0, 1.0])
    close(grid.binaries.flatten(), [False, True])
    with pytest.raises(RuntimeError, match="eval mode"):
        grid.eval().update_every_n_steps(0, ball)


@pytest.mark.parametrize("kind", list(v3.ContractionType))
def test_old_grid_follows_a_field(device, kind):
    grid = v3.OccupancyGrid(BOX, 32, kind)
    for step in (0, 16, 256):
        grid.every_n_step(step, ball)
    directions = random_rays(100)[1]
    assert grid.query_occ(0.3 * directions).all() and not grid.query_occ(0.95 * directions).any()
    close(grid.grid_coords[33], [0, 1, 1])


def test_invisible_cells_match_projection(device):
    grid = v5.OccGridEstimator(BOX, 8, 2)
    K = torch.tensor([[[51.0, 7, 30], [0, -43, 20], [0, 0, 1]]])
    c2w = torch.tensor([[[-1.0, 0, 0, 0.1], [0, 1, 0, 0], [0, 0, -1, 2.5]]])
    grid.mark_invisible_cells(K, c2w, 60, 40, near_plane=1.0)
    points = torch.cat([(grid.grid_coords / 3.5 - 1) * scale for scale in (1, 2)])
    u, v, depth = K[0] @ c2w[0, :, :3].T @ (points - c2w[0, :, 3]).T
    seen = (depth >= 1) & (u >= 0) & (u < 60 * depth) & (v >= 0) & (v < 40 * depth)
    assert 0 < seen.sum() < len(seen)
    close(grid.occs, seen.float() - 1)


def test_checkpoints_have_nerfaccs_keys_and_resume_exactly(device):
    size, cells = torch.tensor([4, 4, 4], dtype=torch.int32), torch.ones(4, 4, 4, dtype=torch.bool)
    old = v3.OccupancyGrid([0, 0, 0, 1, 1, 1], 4)
    old.load_state_dict(
        {"_roi_aabb": torch.tensor(BOX), "_binary": cells, "resolution": size, "occs": torch.ones(64)}
    )
    assert len(v3.ray_marching(*one_ray(), grid=old, render_step_size=0.25)[0]) == 8
    grid = v5.OccGridEstimator([0, 0, 0, 1, 1, 1], 4)
    grid.load_state_dict(
        {"resolution": size, "aabbs": torch.tensor([BOX]), "occs": torch.ones(64), "binaries": cells[None]}
    )
    assert count(grid) == 8
    grid.update_every_n_steps(256, lambda x: 3 * x[:, 0])
    resumed = v5.OccGridEstimator(BOX, 4)
    resumed.load_state_dict(grid.state_dict())
    for each in (grid, resumed):
        each.update_every_n_steps(272, lambda x: 3 * x[:, 1])
    assert torch.equal(grid.occs, resumed.occs)
