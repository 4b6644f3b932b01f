"""Errors that name their argument, strides, streams and devices."""

import marchkit_torch
import numpy as np
import pytest
import torch
from marchkit_torch import _march, _shortcuts
from marchkit_torch import nerfacc03 as v3
from marchkit_torch import nerfacc05 as v5
from support import BOX, close, full_grid, one_ray, random_rays


def test_errors_name_the_argument(device):
    grid, (o, d) = full_grid(), one_ray()
    x, rays = torch.rand(3), torch.tensor([0, 0, 1])
    for name, call in [
        ("rays_o", lambda: grid.sampling(o.double(), d)),
        ("rays_o", lambda: grid.sampling(o[0], d)),
        ("rays_o", lambda: grid.sampling(o.to("meta"), d)),
        ("rays_d", lambda: grid.sampling(o, d.repeat(2, 1))),
        ("rays_d", lambda: grid.sampling(o, d.to("meta"))),
        ("t_max", lambda: grid.sampling(o, d, t_max=x)),
        ("near_plane", lambda: v3.ray_marching(o, d, near_plane=x)),
        ("far_plane", lambda: grid.sampling(o, d, far_plane="far")),
        ("cone_angle", lambda: grid.sampling(o, d, cone_angle=-1)),
        ("sigmas", lambda: grid.sampling(o, d, lambda t, *_: t[:, None])),
        ("occ_eval_fn", lambda: grid.update_every_n_steps(0, lambda points: points)),
        ("binaries", lambda: v5.traverse_grids(o, d, grid.binaries.float(), grid.aabbs)),
        ("aabbs", lambda: v5.traverse_grids(o, d, grid.binaries.repeat(2, 1, 1, 1), grid.aabbs.repeat(2, 1))),
        ("roi_aabb", lambda: v5.OccGridEstimator([0, 0, 0, 1, 0, 1])),
        ("resolution", lambda: v3.OccupancyGrid(BOX, 5000)),
        ("ray_indices", lambda: v5.pack_info(x)),
        ("ray_indices is not sorted", lambda: v5.pack_info(rays.flip(0))),
        ("ray_indices is not sorted", lambda: v5.render_weight_from_alpha(x, None, torch.tensor([0, 1, 0]))),
        ("ray_indices .* out of range", lambda: v5.accumulate_along_rays(x, None, rays, 1)),
        ("packed_info .* out of range", lambda: v5.inclusive_sum(x, torch.tensor([[0, 4]]))),
        ("values", lambda: v5.accumulate_along_rays(x, x, rays, 2)),
        ("t_ends", lambda: v5.render_weight_from_density(x, x[:2], x, None, rays)),
        ("rgbs", lambda: v5.rendering(x, x, rays, 2, lambda *_: (x, x))),
        ("render_bkgd", lambda: v5.rendering(x, x, rays, 2, lambda *_: (x.repeat(3, 1), x), None, x[:2])),
        ("alphas", lambda: v3.render_weight_from_alpha(x, ray_indices=rays)),
        ("cdfs", lambda: v5.importance_sampling(v5.RayIntervals(x[None]), x, 2)),
        ("n_intervals_per_ray", lambda: v5.importance_sampling(v5.RayIntervals(o), o, torch.tensor([-1]))),
        ("near_plane", lambda: v5.PropNetEstimator().sampling([], [], 4, 2, 0.0, 1.0)),
        ("params", lambda: v5.cameras.opencv_lens_undistortion(x[:2], x)),
    ]:
        with pytest.raises((TypeError, ValueError), match=name):
            call()


def test_planes_may_have_a_value_for_each_ray(device):
    rays, near, far = [x.repeat(2, 1) for x in one_ray()], torch.tensor([1.0, 2]), torch.tensor([3.0, 2.5])
    wide, starts = {"t_min": torch.zeros(2), "t_max": torch.full((2,), 9.0)}, [1.0, 1.5, 2, 2.5, 2]
    for options in [
        {"near_plane": near, "far_plane": far},
        {"near_plane": near.long(), "far_plane": far.double(), **wide},
        {"t_min": near, "t_max": far, "near_plane": torch.tensor(0.5), "far_plane": torch.tensor([7.0])},
        {"t_min": torch.tensor([1.0, 0]), "near_plane": torch.tensor([0.0, 2]), "t_max": far, "far_plane": 3},
    ]:
        indices, t_starts, _ = v3.ray_marching(*rays, render_step_size=torch.tensor(0.5), **options)
        assert t_starts[:, 0].tolist() == starts and indices.tolist() == [0, 0, 0, 0, 1]
        assert full_grid().sampling(*rays, render_step_size=np.float32(0.5), **options)[1].tolist() == starts


def test_numbers_may_be_tensors(device):
    grid, one = full_grid(), torch.tensor(1)
    options = {
        "early_stop_eps": one / 5,
        "alpha_thre": one / 10,
        "cone_angle": one * 0.0,
        "stratified": one < 0,
    }
    rays, t_starts, t_ends = grid.sampling(
        *one_ray(), None, lambda t, *_: t * 0 + 0.5, render_step_size=one / 4, **options
    )
    assert t_starts.tolist() == [1.0, 1.25, 1.5]
    close(v5.accumulate_along_rays(t_ends, None, rays, one), [[4.5]])
    alphas, least = torch.full((3,), 0.5), torch.tensor([2.0, 0.4, 0.3])
    assert v5.render_visibility_from_alpha(alphas, None, rays, np.int64(1), least).tolist() == [
        False,
        True,
        False,
    ]
    assert v3.render_visibility(
        alphas[:, None], ray_indices=rays, early_stop_eps=least[:, None]
    ).tolist() == [False, True, False]
    grid.update_every_n_steps(one * 16, lambda x: x[:, 0] > 0, one / 2, one / 2, one * 32, one * 16)
    assert grid.binaries[0, 2:].all() and not grid.binaries[0, :2].any()


def test_densities_and_distances_broadcast(device):
    t, sigmas = torch.rand(4, 5).cumsum(1), torch.rand(5)
    for starts, ends in [
        (t, t + 0.5),
        (t[:1], t[:1] + torch.full((4, 1), 0.5)),
        (0, torch.full((4, 5), 0.5)),
    ]:
        close(v5.render_weight_from_density(starts, ends, sigmas)[2], (1 - (-sigmas / 2).exp()).expand(4, 5))
    totals = torch.ones(2, 4, 1)
    v5.volrend.accumulate_along_rays_(t, outputs=totals)
    close(totals, (1 + t.sum(1, keepdim=True)).expand(2, 4, 1))


@pytest.mark.parametrize("info", [None, [[0, 3]]])
def test_integers_are_scanned_exactly(device, info):
    x, info = torch.tensor([2**24 + 1, 3, 4], dtype=torch.int32), info and torch.tensor(info)
    big = 2**24 + 1
    for scan, expected in [
        (v5.inclusive_sum, [big, big + 3, big + 7]),
        (v5.exclusive_sum, [0, big, big + 3]),
        (v5.inclusive_prod, [big, 3 * big, 12 * big]),
        (v5.exclusive_prod, [1, big, 3 * big]),
    ]:
        assert scan(x, info).dtype == torch.int64 and scan(x, info).tolist() == expected
    assert v5.inclusive_sum(x > 3, info).tolist() == [1, 1, 2]
    assert v5.accumulate_along_rays(x, None, torch.tensor([0, 1, 0]), 2).tolist() == [[big + 4], [3]]


def test_a_near_plane_of_zero_is_refused_under_lindisp(device):
    def sample(near, far):
        return v5.PropNetEstimator().sampling([], [], 2, 2, torch.tensor(near)[:, None], far)

    for far in (4.0, torch.full((2, 1), 4.0)):
        with pytest.raises(ValueError, match="near_plane must be positive"):
            sample([1.0, 0.0], far)
    close(sample([1.0, -2.0], torch.tensor([[4.0], [-1.0]]))[1][0], [1.6, 4.0])


def test_jitter_needs_no_generator_offset(gpu, monkeypatch):
    """As before PyTorch 2.1."""
    grid, rays, draws = full_grid().to(gpu), [x.to(gpu) for x in one_ray()], []
    for seed in (1, 1, 2):
        torch.manual_seed(seed)
        with monkeypatch.context() as patch:
            patch.setattr(torch.cuda, "default_generators", [object()] * torch.cuda.device_count())
            draws.append(grid.sampling(*rays, render_step_size=0.25, stratified=True)[1][0].item())
    assert draws[0] == draws[1] != draws[2]


def pipeline(grid, origins, directions, spread=lambda x: x):
    samples = grid.sampling(
        spread(origins), spread(directions), lambda t, *_: spread(t + 5), render_step_size=0.05
    )
    rays, t_starts, t_ends = map(spread, samples)
    sigmas = t_starts.sin().abs().requires_grad_()
    colors = v5.rendering(
        t_starts, t_ends, rays, len(origins), lambda *_: (spread(origins[rays]), spread(sigmas))
    )[0]
    return colors, torch.autograd.grad(colors, sigmas, spread(directions))[0]


def test_strided_tensors(device):
    def spread(x):
        return torch.stack([x, x], -1)[..., 1]

    grid, rays = full_grid(8), random_rays(100)
    grid.binaries = torch.rand(1, 8, 8, 8) < 0.5
    expected = pipeline(grid, *rays)
    grid.binaries = spread(grid.binaries)
    for found, wanted in zip(pipeline(grid, *rays, spread), expected):
        assert torch.equal(found, wanted)


def test_gradients_of_a_sum(device):
    samples = full_grid(8).sampling(*random_rays(100), render_step_size=0.05)
    inputs = (torch.rand(len(samples[0]), 3).requires_grad_(), torch.rand(len(samples[0])).requires_grad_())
    outputs = v5.rendering(*samples[1:], samples[0], 100, lambda *_: inputs)[:3]
    broadcast = torch.autograd.grad(sum(x.sum() for x in outputs), inputs, retain_graph=True)
    for found, wanted in zip(
        broadcast, torch.autograd.grad(outputs, inputs, [*map(torch.ones_like, outputs)])
    ):
        assert found.any() and torch.equal(found, wanted)


def test_public_functions_stand_in_for_private_ones(device, monkeypatch):
    grid, rays = full_grid(8), random_rays(100)
    expected = pipeline(grid, *rays)
    monkeypatch.setattr(_shortcuts, "_empty_strided_cuda", None)
    monkeypatch.setattr(_shortcuts, "_set_grad_enabled", torch.set_grad_enabled)
    for found, wanted in zip(pipeline(grid, *rays), expected):
        assert torch.equal(found, wanted)


def test_a_field_that_raises_leaves_grad_mode_on(device):
    with pytest.raises(ZeroDivisionError):
        full_grid().sampling(*one_ray(), lambda *_: 1 / 0)
    assert torch.is_grad_enabled()


def test_the_current_stream_is_used(gpu):
    grid, rays = full_grid(8), random_rays(3000)
    expected = pipeline(grid, *rays)
    grid, rays = grid.to(gpu), [x.to(gpu) for x in rays]
    origins = torch.zeros_like(rays[0])
    pipeline(grid, *rays)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(50_000_000)  # Work on any other stream would see the zeros.
        found = [x.cpu() for x in pipeline(grid, origins.copy_(rays[0]), rays[1])]
    close(found[0], expected[0])
    close(found[1], expected[1], gradient=True)
    with pytest.raises(ValueError, match="binaries is on cuda"):
        grid.sampling(*one_ray())


@pytest.mark.skipif(marchkit_torch.built_with_cuda(), reason="this build has CUDA")
def test_a_build_without_cuda_says_how_to_rebuild(monkeypatch):
    monkeypatch.setattr("marchkit_torch._native.place_of", lambda _: (0, 0))
    with pytest.raises(RuntimeError, match=r"without CUDA.*pip install"):
        _march.shared_edges(_march.Layout(None, 1, 1), torch.zeros(1), torch.ones(1))
