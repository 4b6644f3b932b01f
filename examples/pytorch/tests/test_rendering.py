"""Values and gradients against float64 PyTorch and finite differences."""

import pytest
import torch
from marchkit_torch import nerfacc03 as v3
from marchkit_torch import nerfacc05 as v5
from support import check_with_gradients, close, needs_pytorch, plain_rendering, random_inputs


@pytest.mark.parametrize("is_density", [True, False])
@pytest.mark.parametrize("layout", ["dense", "packed", "descending"])
@pytest.mark.parametrize("learned_background", [True, False])
@pytest.mark.parametrize("channels", [3, 1, 7])
def test_rendering_and_every_gradient(device, is_density, layout, learned_background, channels):
    inputs = random_inputs(2, 30, 50, channels=channels)
    inputs[4].requires_grad_(learned_background)
    t_starts, t_ends, source, rgb = inputs[:4] if layout == "dense" else (x.flatten(0, 2) for x in inputs[:4])
    rays = None if layout == "dense" else torch.arange(60).repeat_interleave(50)
    field = {"rgb_sigma_fn" if is_density else "rgb_alpha_fn": lambda *_: (rgb, source)}
    *pixels, extras = v5.rendering(
        t_starts, t_ends, 59 - rays if layout == "descending" else rays, 60, render_bkgd=inputs[4], **field
    )
    assert pixels[2].shape == ((2, 30, 1) if layout == "dense" else (60, 1))
    assert set(extras) == {"weights", "trans", "alphas", "rgbs"} | ({"sigmas"} if is_density else set())
    outputs = [
        *(x.flip(0) if layout == "descending" else x for x in pixels),
        extras["weights"],
        extras["trans"],
        extras["alphas"],
    ]
    check_with_gradients(
        outputs,
        plain_rendering(*(x.double() for x in inputs), is_density),
        [x for x in inputs if x.requires_grad],
    )


@pytest.mark.filterwarnings("ignore:Input #")
def test_finite_differences(device):
    t_starts, t_ends, sigmas, rgb, _ = random_inputs(7)
    rays = torch.tensor([0, 0, 0, 2, 2, 2, 2])
    info = v3.pack_info(rays, 3)
    for function, inputs in [
        (
            lambda a, b, s, c: v5.rendering(a, b, rays, 3, lambda *_: (c, s))[:3],
            (t_starts, t_ends, sigmas, rgb),
        ),
        (lambda a, b, s: v5.render_weight_from_density(a, b, s, info), (t_starts, t_ends, sigmas)),
        (lambda s, p: v5.render_weight_from_alpha(s, info, prefix_trans=p), (sigmas, t_starts)),
        (lambda w, a, b: v5.distortion(w, a, b, rays, 3), (sigmas, t_starts, t_ends)),
        (lambda w, c: v5.accumulate_along_rays(w, c, rays, 3), (sigmas, rgb)),
        (lambda w: v3.accumulate_along_rays(w[:, None], rays), (sigmas,)),
        (lambda c: v3.unpack_data(info, c, 3), (rgb,)),
        (v5.exclusive_prod, (rgb,)),
    ]:
        assert torch.autograd.gradcheck(function, inputs, eps=1e-3, atol=2e-3, rtol=1e-2)


@pytest.mark.parametrize("channels", [1, 3, 7])
def test_accumulate_takes_any_order(device, channels):
    rays = torch.randint(9, (300,))
    weights, values = torch.rand(300, requires_grad=True), torch.rand(300, channels, requires_grad=True)
    expected = torch.zeros(10, channels).double().index_add(0, rays, weights[:, None].double() * values)
    check_with_gradients([v5.accumulate_along_rays(weights, values, rays, 10)], [expected], [weights, values])
    close(v3.accumulate_along_rays(weights[:, None], rays, values, 10), expected)
    totals = torch.ones(10, channels)
    v5.volrend.accumulate_along_rays_(weights, values, rays, totals)
    close(totals, expected + 1)


def test_packed_info_with_gaps(device):
    info = torch.tensor([[4, 2], [0, 0], [1, 2]])
    close(v5.inclusive_sum(torch.arange(7.0), info), [0.0, 1, 3, 0, 4, 9, 0])
    queries = v5.RaySamples(torch.tensor([4.5, 1.5]), torch.tensor([[0, 1], [1, 0], [1, 1]]))
    close(v5.searchsorted(v5.RayIntervals(torch.arange(7.0), info), queries)[1], [5, 2])


def test_pack_data_round_trip(device):
    data, mask = torch.rand(5, 6, 2), torch.rand(5, 6) < 0.5
    packed, info = v3.pack_data(data, mask)
    assert torch.equal(packed, data[mask])
    close(v3.unpack_info(info, len(packed)), mask.nonzero()[:, 0])
    close(v3.unpack_data(info, packed).sum(1), (data * mask[..., None]).sum(1))


@pytest.mark.parametrize("n_rays", [0, 2])
def test_no_samples_give_the_background_and_zero_gradients(device, n_rays):
    scale, none = torch.ones((), requires_grad=True), torch.empty(0)
    colors, opacities, depths, _ = v5.rendering(
        none,
        none,
        none.long(),
        n_rays,
        lambda t, *_: (scale * t[:, None].expand(-1, 3), scale * t),
        render_bkgd=torch.ones(3),
    )
    close(colors, torch.ones(n_rays, 3))
    close(opacities + depths, torch.zeros(n_rays, 1))
    (colors.sum() + depths.sum()).backward()
    assert scale.grad == 0
    close(v5.accumulate_along_rays(none, None, none.long(), n_rays), torch.zeros(n_rays, 1))


def test_inference_with_no_samples_takes_its_channels_from_the_background(device):
    none = torch.empty(0)
    with torch.no_grad():
        colors = v5.rendering(none, none, none.long(), 2, lambda *_: 1 / 0, render_bkgd=torch.ones(5))[0]
    close(colors, torch.ones(2, 5))


@pytest.mark.parametrize("dtype", [pytest.param(torch.float16, marks=needs_pytorch("2.3")), torch.bfloat16])
def test_autocast_computes_in_float32(device, dtype):
    layer, t = torch.nn.Linear(1, 4), torch.arange(6.0)

    def field(t_starts, *_):
        output = layer(t_starts[:, None]).sigmoid()
        assert output.dtype == dtype
        return output[:, :3], output[:, 3]

    with torch.autocast(device, dtype):
        colors, _, _, extras = v5.rendering(t, t + 1, torch.zeros(6).long(), 1, field)
        assert v5.inclusive_sum(extras["sigmas"]).dtype == colors.dtype == torch.float32
    expected = plain_rendering(t, t + 1, extras["sigmas"].double(), extras["rgbs"].double(), 0, True)[0]
    close(colors[0], expected)
    colors.sum().backward()
    assert layer.weight.grad.abs().sum() > 0
    faint = torch.tensor([2e-4], dtype=dtype)
    assert v5.render_weight_from_density(t[:1], t[1:2], faint)[0].item() == pytest.approx(
        faint.item(), rel=1e-3
    )


def test_resampling_with_a_count_per_ray_and_no_mass(device):
    intervals = v5.RayIntervals(torch.tensor([[0.0, 4.0]] * 3))
    cdfs = torch.tensor([[0.0, 1.0], [0.0, 1.0], [0.0, 0.0]])
    edges, samples = v5.importance_sampling(intervals, cdfs, torch.tensor([2, 0, 4]))
    close(samples.vals, [1.0, 3, 0.5, 1.5, 2.5, 3.5])
    close(edges.packed_info, [[0, 3], [3, 0], [3, 5]])
    close(edges.vals[edges.is_left], [0.0, 2, 0, 1, 2, 3])


def test_lenses_invert_their_models(device):
    points, k = torch.rand(4, 50, 2) - 0.5, 0.1 * torch.rand(4, 1, 1)
    radius = points.norm(dim=-1, keepdim=True)
    close(v5.cameras.opencv_lens_undistortion(points * (1 + k * radius**2), k), points)
    angle, params = radius.atan(), torch.tensor([0.05, 0, 0, 0])
    close(
        v5.cameras.opencv_lens_undistortion_fisheye(points * angle * (1 + 0.05 * angle**2) / radius, params),
        points,
    )


def test_proposals_learn_where_the_surface_is(device):
    logits = torch.zeros(16, requires_grad=True)
    estimator = v5.PropNetEstimator(torch.optim.Adam([logits], lr=0.3))
    t_starts, t_ends = estimator.sampling([], [], 2, 1, 1.0, 4.0)
    close(torch.cat([t_starts, t_ends]), [[1.0, 1.6], [1.6, 4.0]])

    def proposal(t_starts, t_ends):
        return (logits[((t_starts + t_ends) * 2).long().clamp(0, 15)] - 2).exp()

    shares = []
    for _ in range(40):
        t_starts, t_ends = estimator.sampling([proposal], [32], 16, 32, 0.0, 4.0, "uniform", True, True)
        inside = ((t_starts + t_ends) / 2 - 2.25).abs() < 0.25
        trans, _ = v5.render_transmittance_from_density(t_starts, t_ends, 20.0 * inside)
        estimator.update_every_n_steps(trans, requires_grad=True)
        shares.append((((t_starts + t_ends) / 2 - 2).abs() < 0.25).float().mean())  # Near the front face.
    assert shares[0] < 0.2 and shares[-1] > 0.7 and not estimator.prop_cache
