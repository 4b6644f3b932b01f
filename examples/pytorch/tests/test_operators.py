"""The drop-in calls as PyTorch operators, against the same formulas in dense float64 PyTorch."""

import math

import pytest
import torch
from marchkit_torch import nerfacc03 as v3
from marchkit_torch import nerfacc05 as v5
from support import close, full_grid, needs_pytorch, one_ray, plain_rendering, random_inputs, random_rays
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
RAYS, SAMPLES = 3, 5


def exclusive(x, first):
    return torch.cat([torch.full_like(x[:, :1], first), x[:, :-1]], 1)


def reference(t_starts, t_ends, source, rgb, background):
    w, m = source, (t_starts + t_ends) / 2
    pairs = (
        w[:, None] * w[..., None] * (m[:, None] - m[..., None]) * torch.ones(SAMPLES, SAMPLES).triu(1)
    ).sum((1, 2))
    return [
        *plain_rendering(t_starts, t_ends, source, rgb, background, True)[:3],
        *plain_rendering(t_starts, t_ends, source, rgb, background, False)[:3],
        *plain_rendering(t_starts, t_ends, source, rgb, background, True)[3:],
        *plain_rendering(t_starts, t_ends, source, rgb, background, False)[3:5],
        w.cumsum(1), exclusive(w, 0).cumsum(1), w.cumprod(1), exclusive(w, 1).cumprod(1),
        (w[..., None] * rgb).sum(1),
        2 * pairs + (w * w * (t_ends - t_starts)).sum(1) / 3,
        rgb[:, :2],
    ]  # fmt: skip


def every_call(layout):
    """A function with the outputs of reference(), or for a dense layout with those that it has."""
    indices = None if layout == "dense" else torch.arange(RAYS).repeat_interleave(SAMPLES)
    info = None if layout == "dense" else v5.pack_info(indices, RAYS)
    by = {"packed_info": info} if layout == "packed_info" else {"ray_indices": indices}

    def run(t_starts, t_ends, source, rgb, background):
        if indices is not None:
            t_starts, t_ends, source, rgb = (x.flatten(0, 1) for x in (t_starts, t_ends, source, rgb))
        samples, of_scan = (
            (t_starts, t_ends, indices, RAYS),
            (info, None) if layout == "packed_info" else (None, indices),
        )
        outputs = [
            *v5.rendering(*samples, rgb_sigma_fn=lambda *_: (rgb, source), render_bkgd=background)[:3],
            *v5.rendering(*samples, rgb_alpha_fn=lambda *_: (rgb, source), render_bkgd=background)[:3],
            *v5.render_weight_from_density(t_starts, t_ends, source, **by),
            *v5.render_weight_from_alpha(source, **by),
            *(
                scan(source, *of_scan)
                for scan in (v5.inclusive_sum, v5.exclusive_sum, v5.inclusive_prod, v5.exclusive_prod)
            ),
            v5.accumulate_along_rays(source, rgb, indices, RAYS),
        ]
        if layout == "packed_info":
            outputs.append(v3.loss_distortion(info, source, t_starts[:, None], t_ends[:, None]))
        elif layout == "indices":
            outputs.append(v5.distortion(source, t_starts, t_ends, indices, RAYS))
        return tuple(outputs if indices is None else [*outputs, v3.unpack_data(info, rgb, 2)])

    return run


class Case:
    """`ours` and `plain` give one flat tensor of all the outputs."""

    def __init__(self, layout):
        self.calls, self.inputs = every_call(layout), tuple(random_inputs(RAYS, SAMPLES))
        self.count = len(self.calls(*self.inputs))
        self.doubles = tuple(x.detach().double().requires_grad_() for x in self.inputs)

    def ours(self, *inputs):
        return torch.cat([y.flatten() for y in self.calls(*inputs)])

    def plain(self, *inputs):
        return torch.cat([y.flatten() for y in reference(*(x.double() for x in inputs))[: self.count]])

    def agree(self, use):
        found, wanted = (torch.utils._pytree.tree_flatten(use(f))[0] for f in (self.ours, self.plain))
        assert len(found) == len(wanted) > 0
        for each, expected in zip(found, wanted):
            assert expected.abs().max() > 0
            close(each, expected, gradient=True)


@pytest.fixture(params=["dense", "indices", "packed_info"])
def case(request, device):
    return Case(request.param)


def test_the_opacity_of_a_squared_density(device):
    x, t = torch.ones(1, requires_grad=True), torch.zeros(1)
    for indices in (None, torch.zeros(1).long()):
        opacity = v5.rendering(t, t + 1, indices, 1, lambda *_: (torch.ones(1, 3), x * x))[1]
        (slope,) = torch.autograd.grad(opacity.sum(), x, create_graph=True)
        close(torch.autograd.grad(slope, x)[0], [-2 / math.e])


@pytest.mark.parametrize("upstream_is_constant", [True, False])
def test_second_and_third_derivatives(case, upstream_is_constant):
    def penalties(function):
        # The ends are computed from the starts, which must not count twice.
        inputs = (case.inputs[0], case.inputs[0] + case.inputs[1] / 5 - case.inputs[0] / 5, *case.inputs[2:])
        y, found = function(*inputs), []
        loss = y.sum() if upstream_is_constant else y.square().sum()
        for _ in range(3):
            found += torch.autograd.grad(loss, case.inputs[2:4] + case.inputs[:2], create_graph=True)
            # Gradients reach the hundreds, where a periodic penalty would magnify their rounding.
            loss = sum((1 + g * g).sqrt().sum() for g in found[-4:-2])
        return found

    case.agree(penalties)


def test_a_constant_background_has_second_derivatives(case):
    fixed = [x.detach() for x in case.inputs]
    case.agree(
        lambda f: torch.autograd.functional.hessian(lambda x: f(*fixed[:2], x, *fixed[3:]).sum(), fixed[2])
    )


def test_batched_gradients(case):
    case.agree(lambda f: torch.autograd.functional.jacobian(f, case.inputs, vectorize=True))


def test_forward_mode(case):
    tangents = [torch.randn_like(x) for x in case.inputs]

    def dual(function):
        with forward_ad.dual_level():
            return forward_ad.unpack_dual(function(*map(forward_ad.make_dual, case.inputs, tangents)))[:]

    case.agree(dual)
    case.agree(lambda f: torch.autograd.functional.jvp(f, case.inputs, tuple(tangents)))


@needs_pytorch("2.1")
def test_torch_func(case):
    batch = [torch.stack([x, x * 0.9]) for x in case.inputs]
    case.agree(lambda f: torch.func.vmap(f)(*batch))
    case.agree(lambda f: torch.func.jacrev(f, (0, 2, 3))(*case.inputs))
    case.agree(lambda f: torch.func.hessian(lambda *x: f(*x).square().sum(), 2)(*case.inputs))

    def rows(function):
        y = function(*case.inputs)
        row = lambda by: torch.autograd.grad(y, case.inputs, by, retain_graph=True)  # noqa: E731
        return torch.func.vmap(row)(torch.arange(2.0 * len(y)).sin().view(2, -1).to(y.dtype))

    case.agree(rows)


@needs_pytorch("2.1")
@pytest.mark.parametrize("with_gradients", [True, False])
def test_tensors_that_outlive_a_transform(case, with_gradients):
    kept = []

    def keep(*inputs):
        kept.extend(x * 1 for x in inputs)
        return inputs[0].sum()

    torch.func.grad(keep)(*(x.detach() for x in case.inputs))
    with torch.set_grad_enabled(with_gradients):
        for i, outlived in enumerate(kept):
            inputs = (*case.inputs[:i], outlived, *case.inputs[i + 1 :])
            torch.testing.assert_close(case.ours(*inputs), case.ours(*case.inputs), rtol=1e-4, atol=1e-5)


def test_float64(case):
    found = case.ours(*case.doubles)
    torch.testing.assert_close(found, case.plain(*case.doubles), rtol=1e-12, atol=1e-13)
    assert torch.autograd.gradcheck(
        case.ours, case.doubles, fast_mode=True, check_forward_ad=True, nondet_tol=1e-12
    )
    assert torch.autograd.gradgradcheck(case.ours, case.doubles, fast_mode=True, nondet_tol=1e-12)


def test_float64_far_from_the_origin(device):
    edges = 6.371e6 + 0.1 * torch.arange(5, dtype=torch.float64)
    for indices in (None, torch.zeros(4).long()):
        weights = v5.render_weight_from_density(edges[:-1], edges[1:], torch.ones(4), None, indices)[0]
        close(weights, [(1 - math.exp(-0.1)) * math.exp(-0.1 * k) for k in range(4)])


def test_ordinary_operations_follow_the_kernels_at_the_edges(device):
    """An endless interval, an infinite density, a NaN on another ray, an empty ray, gaps and any order."""
    t_starts = torch.tensor([9.0, 0, 1, 2, 9, 0, 1, 0, 1])
    t_ends = torch.tensor([9.0, 1, 2, math.inf, 9, 1, math.inf, 1, 2])
    sigmas = torch.tensor([9.0, 0.5, math.inf, 1, 9, 1, 0, math.nan, 1], requires_grad=True)
    info = torch.tensor([[7, 2], [3, 0], [1, 3], [5, 2]])

    def weights(x):
        return torch.stack(v5.render_weight_from_density(t_starts, t_ends, x, info))

    expected = weights(sigmas)
    for found in (weights(sigmas.double()).float(), make_fx(weights)(torch.ones(9))(sigmas)):
        torch.testing.assert_close(found, expected, equal_nan=True)
    slopes = [
        torch.autograd.grad(weights(sigmas)[:, :7].sum(), sigmas, create_graph=again)[0][:7]
        for again in (False, True)
    ]
    assert slopes[0].isfinite().all()
    close(slopes[1], slopes[0], gradient=True)


def test_the_proposal_loss_has_second_derivatives(device):
    def loss(x):
        estimator = v5.PropNetEstimator()
        with torch.no_grad():
            estimator.sampling([lambda t, _: 1 + t], [6], 4, 2, 0.5, 3.0, requires_grad=True)
        edges, cdf = estimator.prop_cache[0]
        estimator.prop_cache[0] = (edges, cdf.detach() * x)
        return estimator.compute_loss(torch.tensor([[1, 0.9, 0.2, 0.1]] * 2))

    def slope(x, again=False):
        return torch.autograd.grad(loss(x), x, create_graph=again)[0]

    x = torch.tensor(0.3, requires_grad=True)
    close(slope(x, again=True), slope(x))
    curvature = torch.autograd.grad(slope(x, again=True), x)[0].item()
    assert curvature > 0.01 and curvature == pytest.approx(
        (slope(x + 0.001) - slope(x - 0.001)).item() / 0.002, rel=1e-2
    )


@needs_pytorch("2.1")
@pytest.mark.parametrize("layout", ["dense", "indices", "packed_info"])
def test_meta_tensors(layout):
    case = Case(layout)
    with torch.device("meta"):
        found = every_call(layout)(*random_inputs(RAYS, SAMPLES))
    assert [(y.shape, y.dtype, y.device.type) for y in found] == [
        (y.shape, y.dtype, "meta") for y in case.calls(*case.inputs)
    ]


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
def test_recorders_see_every_operation(case):
    others = tuple(x.detach() * 0.5 for x in case.inputs)
    for record in (lambda f: make_fx(f)(*others), lambda f: torch.jit.trace(f, others, check_trace=False)):
        close(record(lambda a, b, c, d, e: case.ours(a, b, c, d, e))(*case.inputs), case.plain(*case.inputs))
    assert make_fx(lambda x: v5.exclusive_sum(x))(torch.zeros(3))(torch.tensor([1.0, 2, 3])).tolist() == [
        0,
        1,
        3,
    ]


@needs_pytorch("2.1")
def test_what_only_a_kernel_can_do_refuses_a_recorder_but_not_an_onlooker(device):
    from torch.utils.flop_counter import FlopCounterMode

    grid, (origins, directions) = full_grid(), one_ray()

    def sample(x):
        return grid.sampling(x, directions, render_step_size=0.25)[1]

    for trace in (make_fx(sample), make_fx(sample, pre_dispatch=True), torch.func.jacrev(sample)):
        with pytest.raises(NotImplementedError, match="cannot be traced"):
            trace(origins)
    with FlopCounterMode(display=False):
        assert len(sample(origins)) == 8


@needs_pytorch("2.4")
def test_compile_whole(case):
    torch.compiler.reset()
    compiled = torch.compile(case.ours, fullgraph=True, backend="aot_eager")
    case.ours = compiled
    case.agree(lambda f: [y := f(*case.inputs), torch.autograd.grad(y.square().sum(), case.inputs)])


@needs_pytorch("2.4")
def test_the_scan_operator_is_well_formed(device):
    for description in (torch.tensor([2, 2, 0]), torch.tensor([[1, 2]])):
        torch.library.opcheck(
            torch.ops.marchkit.scan, (torch.rand(6, requires_grad=True)[::2], description, True, False)
        )


@needs_pytorch("2.6")
@pytest.mark.parametrize("strict", [False, True])
def test_export_for_any_number_of_samples(device, strict):
    class Renderer(torch.nn.Module):
        def forward(self, t, sigmas, rgb, indices):
            colors = v5.rendering(t, t + 0.1, rgb_sigma_fn=lambda *_: (rgb, sigmas))[0]
            return (
                colors,
                v5.accumulate_along_rays(sigmas[0], rgb[0], indices, 4),
                v5.exclusive_prod(sigmas[0], None, indices),
            )

    def inputs(n):
        return torch.rand(2, n), torch.rand(2, n), torch.rand(2, n, 3), torch.randint(4, (n,)).sort()[0]

    n = torch.export.Dim("n", min=3)
    program = torch.export.export(
        Renderer(), inputs(5), dynamic_shapes=[{1: n}, {1: n}, {1: n}, {0: n}], strict=strict
    )
    other = inputs(11)
    for found, wanted in zip(program.module()(*other), Renderer()(*other)):
        close(found, wanted)


@needs_pytorch("2.4")
@pytest.mark.parametrize("version", ["0.3", "0.5"])
def test_compiling_a_whole_step_settles(device, version):
    grid, density = full_grid(8), torch.tensor(3.0, requires_grad=True)

    def step_0_5(origins, directions):
        def field(t, *_):
            return t[:, None].sin().expand(-1, 3), density * t.cos().abs()

        rays, *ends = grid.sampling(origins, directions, lambda *x: field(*x)[1], render_step_size=0.05)
        colors, _, depths, extras = v5.rendering(*ends, rays, 40, field, render_bkgd=torch.ones(3))
        trans, _ = v5.render_transmittance_from_density(*ends, extras["sigmas"], v5.pack_info(rays, 40))
        return (
            colors.sum()
            + depths.sum()
            + trans.mean()
            + v5.distortion(extras["weights"], *ends, rays, 40).sum()
        )

    def step_0_3(origins, directions):
        rays, *ends = v3.ray_marching(origins, directions, scene_aabb=grid.aabbs[0], render_step_size=0.05)
        weights = v3.render_weight_from_alpha(ends[0].cos().abs() / density, ray_indices=rays, n_rays=40)
        return v3.accumulate_along_rays(weights, rays, ends[1], 40).sum()

    from torch._dynamo.testing import CompileCounterWithBackend

    torch.compiler.reset()
    step, counter, counts = (
        step_0_5 if version == "0.5" else step_0_3,
        CompileCounterWithBackend("aot_eager"),
        [],
    )
    compiled = torch.compile(step, backend=counter)
    for _ in range(12):
        rays = random_rays(40)
        losses = compiled(*rays), step(*rays)
        close(*losses)
        close(*(torch.autograd.grad(loss, density)[0] for loss in losses), gradient=True)
        counts.append(counter.frame_count)
    # What follows the sampling is one graph: for the first size, and then for any.
    assert counts[1] == counts[-1] <= 3
