import pytest
import torch
from marchkit_torch import nerfacc05

BOX = [-1.0, -1.0, -1.0, 1.0, 1.0, 1.0]


def needs_pytorch(version):
    return pytest.mark.skipif(torch.__version__ < version, reason=f"this needs PyTorch {version}")


def close(actual, expected, gradient=False):
    """The tolerance of the reference cases."""
    expected = torch.as_tensor(expected, device=actual.device)
    assert actual.shape == expected.shape
    if not expected.is_floating_point():
        assert torch.equal(actual.long(), expected.long())
    elif gradient and expected.numel():
        torch.testing.assert_close(
            actual.double(), expected.double(), rtol=0, atol=1e-5 + 1e-4 * expected.abs().max().item()
        )
    else:
        torch.testing.assert_close(actual.double(), expected.double(), rtol=1e-4, atol=1e-5)


def full_grid(resolution=4, levels=1):
    grid = nerfacc05.OccGridEstimator(BOX, resolution, levels)
    grid.binaries.fill_(True)
    return grid


def one_ray():
    """With a step of 0.25, it has 8 samples over [1, 3] in a full grid."""
    return torch.tensor([[-2.0, 0.25, 0.25]]), torch.tensor([[1.0, 0.0, 0.0]])


def random_rays(n):
    return torch.randn(n, 3), torch.nn.functional.normalize(torch.randn(n, 3), dim=1)


def random_inputs(*shape, channels=3):
    t_starts = (0.1 + torch.rand(*shape) / 10).cumsum(-1)
    inputs = (
        t_starts,
        t_starts + 0.09,
        0.1 + torch.rand(*shape) / 2,
        torch.rand(*shape, channels),
        torch.rand(channels),
    )
    return [x.requires_grad_() for x in inputs]


def plain_rendering(t_starts, t_ends, source, rgb, background, is_density):
    alpha = 1 - torch.exp(-source * (t_ends - t_starts)) if is_density else source
    trans = torch.cat([torch.ones_like(alpha[..., :1]), 1 - alpha[..., :-1]], -1).cumprod(-1)
    weights = trans * alpha
    opacity = weights.sum(-1, keepdim=True)
    depth = (weights * (t_starts + t_ends) / 2).sum(-1, keepdim=True) / opacity
    return (
        (weights[..., None] * rgb).sum(-2) + (1 - opacity) * background,
        opacity,
        depth,
        weights,
        trans,
        alpha,
    )


def check_with_gradients(outputs, expected, inputs):
    upstream = [torch.randn_like(output) for output in outputs]
    for found, wanted in zip(outputs, expected):
        close(found, wanted.reshape(found.shape))
    losses = [sum((y.reshape(g.shape) * g).sum() for y, g in zip(ys, upstream)) for ys in (outputs, expected)]
    for found, wanted in zip(*(torch.autograd.grad(loss, inputs) for loss in losses)):
        close(found, wanted, gradient=True)


def captured(work):
    """A function that replays `work` from a CUDA graph, and returns its results."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        work()
    with torch.cuda.graph(graph, stream=stream):
        results = work()

    def replay():
        graph.replay()
        return results

    return replay
