"""The own interface's grid: its shapes, its update, and what is stored of it."""

import copy
import io
import math

import marchkit_torch as mk
import pytest
import torch
from support import BOX, close, one_ray


def ball(points):
    return (points.norm(dim=1) < 0.6).float()


def span(grid, **options):
    samples = mk.march(
        mk.Rays(torch.tensor([[-9.0, 0.01, 0.01]]), one_ray()[1], t_max=20), grid, 4000, step=0.01, **options
    )
    count = int(samples.report.samples)
    return [samples.t_starts[0].item() - 9, samples.t_ends[count - 1].item() - 9] if count else []


@pytest.mark.parametrize(
    ("options", "reach"), [({}, [-1, 1]), ({"levels": 3}, [-4, 4]), ({"contraction": "sphere"}, [-9, 11])]
)
def test_each_kind_follows_a_field(device, options, reach):
    assert span(mk.Grid(BOX, 32, full=False, **options)) == []
    grid = mk.Grid(BOX, 32, **options)
    assert span(grid) == pytest.approx(reach, abs=0.011)
    for warming_up in (True, False, False):
        grid.update(ball, warming_up=warming_up)
    assert span(grid) == pytest.approx([-0.6, 0.6], abs=0.16) and grid.updates == 3


@pytest.mark.parametrize(("contraction", "start"), [("cube", 2), ("tanh", math.log(7)), ("sphere", None)])
def test_where_a_contraction_reaches_the_corner_cell(device, contraction, start):
    grid, cells = mk.Grid(BOX, 8, contraction=contraction), torch.zeros((1, 8, 8, 8), dtype=torch.bool)
    cells[0, 7, 7, 7] = True
    grid.build(cells)
    samples = mk.march(mk.Rays(torch.zeros(1, 3), torch.ones(1, 3), t_max=9), grid, 1000, step=0.01)
    found = samples.t_starts[0].item() if samples.report.samples else None
    assert found == pytest.approx(start, abs=0.011)


def test_update_rule(device):
    grid = mk.Grid(BOX, [2, 1, 1])
    grid.update(lambda x: mk.activated(x[:, 0] * 0, "exp", math.log(4)), warming_up=True, scale=0.25)
    close(grid.values.flatten(), [1.0, 1.0])
    grid.update(
        lambda x: torch.where(x[:, :1] < 0, torch.nan, 2.0), warming_up=True, decay=0.5, threshold=0.6
    )
    close(grid.values.flatten(), [0.5, 2.0])
    close(grid.mean, 1.25)
    assert grid.export().flatten().tolist() == [False, True]


def test_warming_up_visits_every_cell_and_later_updates_a_quarter(device):
    for warming_up, share in [(True, 1.0), (False, 0.25)]:
        grid = mk.Grid(BOX, 8, full=False)
        grid.update(lambda x: x[:, 0] * 0 + 1, warming_up=warming_up)
        assert grid.values.mean() == share


def test_updates_depend_on_the_seed_and_on_no_generator(device):
    values = []
    for generator_seed, seed in [(0, 5), (1, 5), (0, 6)]:
        torch.manual_seed(generator_seed)
        grid = mk.Grid(BOX, 8)
        grid.update(lambda x: x[:, 0] + 1, seed=seed)
        values.append(grid.values)
    assert torch.equal(values[0], values[1]) and not torch.equal(values[0], values[2])


def trained():
    grid = mk.Grid([-1.1, -1, -1, 1, 1, 1], [5, 6, 7], levels=2)
    grid.update(ball, warming_up=True)
    return grid


def through_a_file(thing, **options):
    file = io.BytesIO()
    torch.save(thing, file)
    return torch.load(io.BytesIO(file.getvalue()), **options)


def test_a_stored_grid_resumes_exactly(device):
    grid = trained()
    model = torch.nn.ModuleDict({"grid": mk.Grid([-1.1, -1, -1, 1, 1, 1], [5, 6, 7], levels=2)})
    state = torch.nn.ModuleDict({"grid": grid}).state_dict()
    assert {key.removeprefix("grid.") for key in state} == {
        "version",
        "box",
        "contraction",
        "occupied",
        "values",
        "mean",
        "updates",
    }
    model.load_state_dict(through_a_file(state, weights_only=True, map_location="cpu"))
    grids = [grid, model["grid"], copy.deepcopy(grid), through_a_file(grid, weights_only=False)]
    assert [span(each) for each in grids] == [span(grid)] * 4 and 0 < grid.export().sum() < 100
    for each in grids:
        each.update(lambda x: x[:, 1] + 2)
        torch.testing.assert_close(each.state_dict(), grid.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("version", lambda x: x + 1),
        ("box", lambda x: x * 2),
        ("contraction", lambda x: x + 1),
        ("occupied", lambda x: x[:1]),
        ("values", lambda x: x - 1),
        ("mean", None),
    ],
)
def test_a_checkpoint_that_does_not_fit_changes_nothing(name, change):
    state, grid = trained().state_dict(), trained()
    grid.update(lambda x: x[:, 0], warming_up=True)
    before, stored = copy.deepcopy(grid.state_dict()), state.pop(name)
    with pytest.raises(RuntimeError, match=name):
        grid.load_state_dict({**state, name: change(stored)} if change else state)
    torch.testing.assert_close(grid.state_dict(), before, rtol=0, atol=0)


def test_errors_name_the_argument(device):
    grid = mk.Grid(BOX, 4)
    for name, call in [
        ("box", lambda: mk.Grid(BOX[:5])),
        ("resolution", lambda: mk.Grid(BOX, 0)),
        ("contraction", lambda: mk.Grid(BOX, contraction="ball")),
        ("levels", lambda: mk.Grid(BOX, 4, levels=2, contraction="tanh")),
        ("occupied", lambda: grid.build(grid.export()[0])),
        ("field", lambda: grid.update(lambda x: x)),
        ("decay", lambda: grid.update(ball, decay=2)),
        ("grid.values must be float32", lambda: mk.Grid(BOX, 4).half().update(ball)),
    ]:
        with pytest.raises((TypeError, ValueError), match=name):
            call()
