"""The drop-in calls in CUDA graphs. On the CPU, a stand-in for a capture takes the same paths."""

import pytest
import torch
from marchkit_torch import _layout, _modes
from marchkit_torch import nerfacc03 as v3
from marchkit_torch import nerfacc05 as v5
from support import BOX, captured, close, full_grid, one_ray


@pytest.fixture
def capture(device, monkeypatch):
    if device == "cuda":
        return captured

    def pretend(work):
        work()

        def replay():
            with monkeypatch.context() as patch:
                patch.setattr(_modes, "is_capturing", lambda _: True)
                patch.delattr(_layout, "_convert")  # It waits.
                return work()

        return replay

    return pretend


def test_dense_calls(capture):
    alphas = torch.zeros(4, 3)
    replay = capture(lambda: v5.render_weight_from_alpha(alphas)[0])
    alphas.fill_(0.5)
    close(replay()[3], [0.5, 0.25, 0.125])


def test_a_replay_reads_the_indices_again(capture):
    indices, ones = torch.tensor([0, 0, 0, 1]), torch.ones(4)
    info = v5.pack_info(indices, 2)
    replay = capture(
        lambda: (
            v5.accumulate_along_rays(ones, None, indices, 2)[:, 0],
            v5.rendering(ones, ones, indices, 2, None, lambda *_: (ones[:, None], ones / 2))[1][:, 0],
            v5.inclusive_sum(ones, None, indices),
            v5.inclusive_sum(ones, info),
            v5.pack_info(indices, 2),
        )
    )
    # Through .data, as a replay of an earlier graph would: PyTorch counts neither.
    indices.data.copy_(torch.tensor([0, 1, 1, 1]))
    info.data.copy_(torch.tensor([[0, 1], [1, 3]]))
    expected = [[1, 3], [0.5, 0.875], [1, 1, 2, 3], [1, 1, 2, 3], [[0, 1], [1, 3]]]
    assert [found.tolist() for found in replay()] == expected


def test_sums_take_any_order(capture):
    indices, weights = torch.tensor([0, 0, 1]), torch.tensor([1.0, 2, 4])
    replay = capture(lambda: v5.accumulate_along_rays(weights, None, indices, 2))
    indices.data.copy_(torch.tensor([1, 0, 1]))
    close(replay(), [[2.0], [5.0]])


def test_sampled_indices_with_their_gradient(capture):
    rays, *ends = full_grid().sampling(*(x.repeat(2, 1) for x in one_ray()), render_step_size=0.25)
    density = torch.zeros(16, requires_grad=True)

    def slope():
        weights = v5.render_weight_from_density(*ends, density, ray_indices=rays)[0]
        return torch.autograd.grad(v5.accumulate_along_rays(weights, None, rays, 2).sum(), density)[0]

    replay = capture(slope)
    density.data.fill_(0.5)
    close(replay(), torch.full((16,), 0.25 / torch.e))


def test_what_a_graph_cannot_follow_is_an_assertion(monkeypatch):
    """On a GPU these would end the process's use of it."""
    ones, box, points = torch.ones(3), torch.tensor(BOX), torch.zeros(1, 3)
    v3.contract(points, box)
    monkeypatch.setattr(_modes, "is_capturing", lambda _: True)
    close(v3.contract(points, box), [[0.5] * 3])
    box.data *= 2
    for call in [
        lambda: v3.contract(points, box),
        lambda: v5.render_weight_from_alpha(ones, None, torch.tensor([1, 0, 0]), 2),
        lambda: v5.render_weight_from_alpha(ones, None, torch.tensor([0, 0, 2]), 2),
        lambda: v5.inclusive_sum(ones, torch.tensor([[1, 2]])),
    ]:
        with pytest.raises(RuntimeError, match="CUDA graph|nonzero value"):
            call()


def test_sampling_says_that_it_cannot_be_captured(capture):
    grid, rays = full_grid(), one_ray()
    with pytest.raises(RuntimeError, match="cannot capture"):
        capture(lambda: grid.sampling(*rays))()
