"""The package's own interface, against float64 PyTorch and closed forms."""

import dataclasses
import math

import marchkit_torch as mk
import pytest
import torch
from marchkit_torch import _modes
from support import (
    BOX,
    captured,
    check_with_gradients,
    close,
    needs_pytorch,
    one_ray,
    plain_rendering,
    random_inputs,
    random_rays,
)
from torch.nn import functional

FUNCTIONS = {
    "identity": lambda x: x,
    "exp": torch.exp,
    "logistic": torch.sigmoid,
    "softplus": functional.softplus,
    "relu": torch.relu,
}
RAYS, SAMPLES, PADDING = 6, 9, 5


def padded(dense):
    """The rows of (RAYS, SAMPLES, ...), and then rows that no call may read."""
    return torch.cat([dense.flatten(0, 1), torch.full((PADDING, *dense.shape[2:]), math.nan)])


def live(rows):
    assert not rows[-PADDING:].any()
    return rows[:-PADDING]


def packed(t_starts, t_ends):
    return mk.Samples(torch.arange(RAYS + 1, dtype=torch.int32) * SAMPLES, padded(t_starts), padded(t_ends))


def two_rays(**bounds):
    return mk.Rays(*(x.repeat(2, 1) for x in one_ray()), **bounds)


def gappy_grid():
    """one_ray() is in it over [1, 1.5] and [2, 3]."""
    grid = mk.Grid(BOX, 4)
    grid.build((torch.arange(4) != 1).view(1, 4, 1, 1).expand(1, 4, 4, 4))
    return grid


def test_march_pads_with_zeros_and_reports_what_does_not_fit(device):
    rays = two_rays(t_max=torch.tensor([9.0, 2.5]))
    samples = mk.march(rays, gappy_grid(), 7, step=0.5)
    assert samples.offsets.tolist() == [0, 3, 5] and samples.ray_indices.tolist() == [0, 0, 0, 1, 1, 0, 0]
    assert samples.t_starts.tolist() == [1, 2, 2.5, 1, 2, 0, 0] and samples.t_ends.tolist() == [
        1.5,
        2.5,
        3,
        1.5,
        2.5,
        0,
        0,
    ]
    tight = mk.march(rays, gappy_grid(), 4, step=0.5)
    report = tight.report
    assert tight.offsets.tolist() == [0, 3, 3] and tight.capacity == 4
    assert [
        int(n) for n in (report.samples_needed, report.samples, report.whole_rays, report.longest_ray)
    ] == [5, 3, 1, 3]


def test_march_options_and_the_rest_of_the_report(device):
    grid = mk.Grid(BOX, 4)

    def starts(**options):
        samples = mk.march(two_rays(t_min=0.1, mask=torch.tensor([False, True])), grid, 16, **options)
        assert samples.offsets[1] == 0
        return samples.t_starts[: samples.offsets[2]]

    close(starts(step=0.5), [1.1, 1.6, 2.1, 2.6])
    close(starts(step=0.5, start_at_box=True, max_samples_per_ray=2), [1.0, 1.5])
    close(starts(step=0.1, start_at_box=True, cone_angle=0.5, max_step=0.65), [1.0, 1.5, 2.15])
    origins = torch.tensor([[-2.0, 0, 0]] * 6 + [[math.nan, 0, 0]] * 2 + [[-4e4, 0, 0]])
    report = mk.march(
        mk.Rays(origins, one_ray()[1].expand(9, 3)), grid, 0, step=1e-3, max_samples_per_ray=5
    ).report
    assert (report.rays_at_sample_cap, report.invalid_rays) == (6, 2)
    assert report.rays_at_step_limit + report.rays_at_precision_limit == 1


def test_jitter_follows_the_seed(device):
    rays, draws = mk.Rays(*(x.repeat(500, 1) for x in one_ray())), []
    for seed in (1, 1, 2):
        torch.manual_seed(seed)
        draws.append(mk.march(rays, mk.Grid(BOX, 4), 4000, step=0.25, jitter=True).t_starts)
    assert torch.equal(draws[0], draws[1]) and not torch.equal(draws[0], draws[2])
    assert (draws[0] % 0.25).mean().item() == pytest.approx(0.125, abs=0.02)


def test_cells_and_first_hits(device):
    rays = mk.Rays(*(x.repeat(3, 1) for x in one_ray()), t_min=torch.tensor([0.0, 2.75, 5]))
    cells = mk.march_cells(rays, gappy_grid(), 5)
    assert cells.offsets.tolist() == [0, 3, 4, 4] and cells.t_starts.tolist() == [1, 2, 2.5, 2.75, 0]
    assert cells.cells.tolist() == [10, 42, 58, 58, 0] and cells.faces.tolist() == [0, 0, 0, -1, 0]
    assert [x.tolist() for x in mk.first_hit(rays, gappy_grid())] == [
        [1, 2.75, math.inf],
        [10, 58, -1],
        [0, -1, -1],
    ]


def test_pruning(device):
    samples = mk.march(two_rays(), mk.Grid(BOX, 4), 20, step=0.25)
    alphas = torch.tensor([0.5] * 8 + [0.01, 0.5] * 4 + [math.nan] * 4)
    raw = (-4 * (-alphas).log1p()).log() - 1
    for source in (mk.from_alpha(alphas), mk.from_density(mk.activated(raw, "exp", bias=1))):
        kept = mk.prune_invisible(samples, source, 7, early_stop_eps=0.2, alpha_threshold=0.1)
        assert kept.t_starts.tolist() == [1, 1.25, 1.5, 1.25, 1.75, 2.25, 0]
        assert kept.ray_indices.tolist() == [0, 0, 0, 1, 1, 1, 0]
        capped = mk.prune_invisible(
            samples, source, alpha_threshold=0.1, alpha_threshold_cap=torch.tensor(1e-3)
        )
        assert capped.report.samples == 16 and capped.capacity == 20


@pytest.mark.parametrize(("channels", "activation"), list(zip([3, 1, 4, 16, 2], FUNCTIONS)))
@pytest.mark.parametrize("is_density", [True, False])
def test_composite_and_every_gradient(device, channels, activation, is_density):
    t_starts, t_ends, source, values, background = inputs = random_inputs(RAYS, SAMPLES, channels=channels)
    background.requires_grad_(is_density)
    network = padded(torch.cat([source[..., None], values - 0.5], 2))  # So both are strided.
    of_source = activation if is_density else "logistic"
    raw = mk.activated(network[:, 0], of_source, -0.2)
    found = mk.composite(
        packed(t_starts, t_ends),
        mk.from_density(raw) if is_density else mk.from_alpha(raw),
        mk.activated(network[:, 1:], activation, 0.1),
        background=background,
        per_sample=True,
    )
    assert not torch.autograd.grad(found.color.sum(), network, retain_graph=True)[0][-PADDING:].any()
    activated = FUNCTIONS[of_source](source.double() - 0.2), FUNCTIONS[activation](values.double() - 0.4)
    color, opacity, _, weights, *rest = plain_rendering(
        t_starts.double(), t_ends.double(), *activated, background, is_density
    )
    depth = (weights * (t_starts + t_ends) / 2).sum(1)
    check_with_gradients(
        [*found[:3], *map(live, found[3:])],
        [color, opacity, depth, weights, *rest],
        [x for x in inputs if x.requires_grad],
    )


def test_composite_without_values_with_halves_and_with_each_background(device):
    samples, alphas = (
        mk.march(two_rays(t_max=torch.tensor([1.5, 0])), mk.Grid(BOX, 4), 3, step=0.25),
        torch.full((3,), 0.5),
    )
    source = mk.from_alpha(alphas.bfloat16().requires_grad_())
    bare = mk.composite(samples, source)
    assert bare.color is None and bare.weights is None and bare.opacity.tolist() == [0.75, 0]
    assert torch.autograd.grad(bare.opacity.sum(), source.values)[0].tolist() == [0.5, 0.5, 0]
    for background, expected in [(None, [3, 0]), (8, [5, 8]), (torch.tensor([[4.0], [2.0]]), [4, 2])]:
        assert (
            mk.composite(samples, source, 8 * alphas[:, None], background=background).color[:, 0].tolist()
            == expected
        )


def test_depths(device):
    t_starts, t_ends, weights = inputs = random_inputs(RAYS, SAMPLES)[:3]
    w, m, samples = weights.double(), (t_starts + t_ends).double() / 2, packed(t_starts, t_ends)
    mean = (w * m).sum(1) / w.sum(1)
    variance = (w * (m - mean[:, None]).square()).sum(1) / w.sum(1)
    check_with_gradients(mk.depth_moments(samples, padded(weights)), [mean, variance], inputs)
    close(mk.depth_moments(samples, padded(weights), min_opacity=100)[0], (w * m).sum(1) / 100)
    close(
        mk.median_depth(samples, padded(weights)), m.gather(1, (w.cumsum(1) < 0.5).sum(1, keepdim=True))[:, 0]
    )


def test_sample_points(device):
    ends = random_inputs(RAYS, SAMPLES)[:2]
    origins, directions = rays = [x.requires_grad_() for x in random_rays(RAYS)]
    found = mk.sample_points(mk.Rays(*rays), packed(*ends))
    along = directions.double()[:, None].expand(-1, SAMPLES, 3)
    check_with_gradients(
        [*map(live, found)],
        [origins[:, None] + along * (ends[0] + ends[1])[..., None] / 2, along],
        rays + ends,
    )
    assert (mk.sample_points(mk.Rays(*rays), packed(*ends), padding=7)[0][-PADDING:] == 7).all()


def test_neus_alpha(device):
    t_starts, t_ends, distances, slopes, sharpness = inputs = random_inputs(RAYS, SAMPLES, channels=1)
    d, s = distances.double() - 0.3, -slopes[..., 0].double()
    before, after = (
        torch.sigmoid(20 * sharpness * (d + sign * s * (t_ends - t_starts) / 2)) for sign in (-1, 1)
    )
    expected = (before - after + 1e-5) / (before + 1e-5)
    arguments = packed(t_starts, t_ends), padded(d.float()), padded(s.float())
    close(live(mk.compute_neus_alpha(*arguments, 20 * sharpness.item())), expected.flatten())
    found = mk.compute_neus_alpha(*arguments, 20 * sharpness)
    upstream = torch.randn(RAYS * SAMPLES)
    for ours, plain in zip(
        *(
            torch.autograd.grad(y @ upstream.to(y.dtype), inputs, retain_graph=True)
            for y in (live(found), expected.flatten())
        )
    ):
        close(ours, plain, gradient=True)


@pytest.mark.parametrize("channels", [(), (2,)])
def test_line_integrals(device, channels):
    """Each voxel is a box, so its share of a ray has a closed form."""
    size, box = (2, 3, 4), [-1.0, -1.5, -2, 1, 1.5, 2]
    origins, directions = rays = [x.requires_grad_() for x in random_rays(30)]
    volume, t_max = torch.rand(*size, *channels, requires_grad=True), 1 + torch.rand(30)
    corners = torch.cartesian_prod(*map(torch.arange, size)) + torch.tensor(box[:3]).double()
    planes = torch.stack([corners, corners + 1])[:, None] - origins[:, None]
    planes = planes / directions[:, None]
    enter, leave = planes.amin(0).amax(2).clamp_min(0), planes.amax(0).amin(2).minimum(t_max[:, None])
    expected = (leave - enter).clamp_min(0) @ volume.double().flatten(0, 2)
    found = mk.line_integrals(mk.Rays(*rays, t_max=t_max), volume, box)
    assert found.shape == (30, *channels)
    check_with_gradients([found], [expected], [volume, *rays])


@pytest.mark.parametrize("shrinks", [False, True])
def test_chunks_give_the_whole_picture(device, shrinks):
    rays, grid, background = mk.Rays(*random_rays(200)), gappy_grid(), torch.rand(200, 2)

    def field(samples):
        points = mk.sample_points(rays, samples)[0]
        return mk.from_density(mk.activated(3 * points[:, 0], "exp")), mk.activated(points[:, 1:], "logistic")

    samples = mk.march(rays, grid, 8000, step=0.05)
    whole, batch = mk.composite(samples, *field(samples), background=background), mk.ResumableBatch(rays, 2)
    assert samples.report.whole_rays == 200
    seen = []
    for early_stop_eps in (0.0, 0.3):
        batch.restart()
        seen.append(0)
        while batch.shrink_to_live() if shrinks else batch.live_count:
            chunk = batch.march_chunk(grid, 300, step=0.05, max_samples_per_ray=8)
            chunk = mk.prune_invisible(chunk, field(chunk)[0], early_stop_eps=0)
            batch.composite_chunk(chunk, *field(chunk), background=background, early_stop_eps=early_stop_eps)
            seen[-1] += int(chunk.report.samples)
        if early_stop_eps == 0:
            for found, wanted in zip((batch.color, batch.opacity, batch.depth), whole):
                close(found, wanted)
    assert seen[0] == samples.report.samples > seen[1] and (batch.opacity - whole.opacity).abs().max() < 0.3


@pytest.mark.parametrize("count", [0, 2])
def test_no_rays_and_no_room(device, count):
    rays, grid = mk.Rays(*(x.requires_grad_() for x in random_rays(count))), gappy_grid()
    samples = mk.march(rays, grid, 0, step=0.5)
    points = mk.sample_points(rays, samples)[0]
    source = mk.from_alpha(mk.compute_neus_alpha(samples, points[:, 0], points[:, 1], 1.0))
    found = mk.composite(mk.prune_invisible(samples, source), source, points, background=1.0, per_sample=True)
    close(found.color, torch.ones(count, 3))
    (found.color.sum() + mk.depth_moments(samples, found.weights)[0].sum()).backward()
    close(rays.origins.grad, torch.zeros(count, 3))
    assert (
        mk.first_hit(rays, grid).t.shape
        == mk.line_integrals(rays, torch.ones(1, 1, 1), BOX).shape
        == (count,)
    )
    assert mk.march_cells(rays, grid, 0).capacity == 0 and mk.ResumableBatch(rays).live_count == count


def test_errors_name_the_argument(device):
    rays, grid = two_rays(), mk.Grid(BOX, 4)
    samples, x = mk.march(rays, grid, 4, step=1), torch.ones(4)
    source, batch = mk.from_density(x), mk.ResumableBatch(rays)
    chunk = batch.march_chunk(grid, 4, step=1, max_samples_per_ray=1)
    for name, call in [
        ("rays must be a Rays", lambda: mk.march(one_ray(), grid, 4, step=1)),
        ("rays.directions", lambda: mk.first_hit(rays._replace(directions=x), grid)),
        ("t_max", lambda: mk.first_hit(rays._replace(t_max=x), grid)),
        ("rays.mask", lambda: mk.first_hit(rays._replace(mask=x[:2]), grid)),
        ("grid must be", lambda: mk.first_hit(rays, grid.export())),
        ("contract", lambda: mk.first_hit(rays, mk.Grid(BOX, 4, contraction="sphere"))),
        ("capacity", lambda: mk.march(rays, grid, -1, step=1)),
        ("step", lambda: mk.march(rays, grid, 4, step=0)),
        ("samples.offsets", lambda: mk.composite(dataclasses.replace(samples, offsets=x.long()), source)),
        ("samples.t_ends", lambda: mk.composite(dataclasses.replace(samples, t_ends=x[:3]), source)),
        (
            "samples.ray_indices",
            lambda: mk.prune_invisible(dataclasses.replace(samples, ray_indices=x.int()), source),
        ),
        ("from_density", lambda: mk.composite(samples, x)),
        ("density must have shape", lambda: mk.composite(samples, mk.from_density(x[:3]))),
        ("alpha must be float32", lambda: mk.composite(samples, mk.from_alpha(x.double()))),
        ("activation", lambda: mk.activated(x, "sigmoid")),
        ("values", lambda: mk.composite(samples, source, x)),
        ("channels", lambda: mk.composite(samples, source, torch.ones(4, 0))),
        ("background", lambda: mk.composite(samples, source, x[:, None], background=x)),
        ("background", lambda: mk.composite(samples, source, background=1.0)),
        ("rays.origins", lambda: mk.sample_points(mk.Rays(*one_ray()), samples)),
        ("weights", lambda: mk.median_depth(samples, x[:3])),
        ("sharpness", lambda: mk.compute_neus_alpha(samples, x, x, 0)),
        ("sharpness", lambda: mk.compute_neus_alpha(samples, x, x, x)),
        ("volume", lambda: mk.line_integrals(rays, x, BOX)),
        ("volume", lambda: mk.line_integrals(rays, torch.ones(0, 1, 1), BOX)),
        ("box", lambda: mk.line_integrals(rays, torch.ones(1, 1, 1), BOX[::-1])),
        ("max_samples_per_ray", lambda: batch.march_chunk(grid, 4, step=1, max_samples_per_ray=5)),
        ("march_chunk", lambda: batch.composite_chunk(samples, source, torch.ones(4, 3))),
        ("values", lambda: batch.composite_chunk(chunk, source, torch.ones(4, 2))),
    ]:
        with pytest.raises((TypeError, ValueError), match=name):
            call()


def test_second_derivatives_are_refused(device):
    rays = mk.Rays(*(x.requires_grad_() for x in two_rays()[:2]))
    samples, x = mk.march(rays, mk.Grid(BOX, 4), 4, step=1), torch.full((4,), 0.1, requires_grad=True)
    for output, leaf in [
        (mk.composite(samples, mk.from_density(x)).opacity, x),
        (mk.depth_moments(samples, x)[1], x),
        (mk.compute_neus_alpha(samples, x, -x, 2.0), x),
        (mk.sample_points(rays, samples)[0], rays.directions),
        (mk.line_integrals(rays, torch.rand(2, 2, 2), BOX), rays.directions),
    ]:
        (first,) = torch.autograd.grad(output.sum(), leaf, retain_graph=True)
        (again,) = torch.autograd.grad(output.sum(), leaf, create_graph=True)
        assert torch.equal(first, again)
        with pytest.raises(NotImplementedError, match="no second derivatives"):
            torch.autograd.grad((again * leaf).sum(), leaf)


@needs_pytorch("2.4")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_transforms_are_refused_and_a_compiler_steps_around(device):
    samples, x = mk.march(two_rays(), mk.Grid(BOX, 4), 4, step=1), torch.ones(4)

    def opacity(density):
        return mk.composite(samples, mk.from_density(density * 0.5)).opacity.sum()

    with pytest.raises(NotImplementedError, match="torch.func"):
        torch.func.grad(opacity)(x)
    with torch.autograd.forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward"):
        opacity(torch.autograd.forward_ad.make_dual(x, x))
    close(torch.compile(opacity, backend="aot_eager")(x), 2 - 2 / math.e)


def training_step(rays, grid, parameters):
    def field(samples):
        points = mk.sample_points(rays, samples)[0]
        return mk.from_density(mk.activated(points @ parameters, "exp", 2)), points * parameters

    grid.update(lambda points: 0.5 - (points - parameters).norm(dim=1), decay=0, warming_up=True)
    marched = mk.march(rays, grid, 4000, step=0.05)
    kept = mk.prune_invisible(marched, field(marched)[0], early_stop_eps=0.1)
    color = mk.composite(kept, *field(kept), background=1.0).color
    jittered = mk.march(rays, grid, 4000, step=0.05, jitter=True).t_starts
    return color, torch.autograd.grad(color.square().sum(), parameters)[0], jittered


def test_a_step_makes_no_call_that_waits(monkeypatch):
    arguments = mk.Rays(*random_rays(300)), mk.Grid(BOX, 16), torch.zeros(3, requires_grad=True)
    monkeypatch.setattr(_modes, "is_capturing", lambda _: True)
    for name in ("item", "tolist", "__int__", "__bool__", "__float__"):
        monkeypatch.setattr(torch.Tensor, name, None)
    gradient = training_step(*arguments)[1]
    monkeypatch.undo()
    assert gradient.abs().min() > 0


def test_a_whole_step_in_a_graph(gpu):
    rays, grid = mk.Rays(*(x.to(gpu) for x in random_rays(300))), mk.Grid(BOX, 16).to(gpu)
    parameters = torch.zeros(3, device=gpu, requires_grad=True)
    replay = captured(lambda: training_step(rays, grid, parameters))
    parameters.data.fill_(0.3)
    rays.origins.mul_(0.5)
    grid.updates.fill_(5)
    color, gradient, jittered = (x.detach().clone() for x in replay())
    grid.updates.fill_(5)
    assert not torch.equal(replay()[2], jittered)
    grid.updates.fill_(5)
    expected = training_step(rays, grid, parameters)
    assert torch.equal(color, expected[0]) and (color < 0.9).any()
    close(gradient, expected[1], gradient=True)
