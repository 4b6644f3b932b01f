import torch
from marchkit_torch import nerfacc05

BOX = [-1.0, -1.0, -1.0, 1.0, 1.0, 1.0]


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
