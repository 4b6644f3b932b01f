"""One of two ranks of test_projects.py: rank.py RANK FOLDER. The ranks have different seeds and batches."""

import sys
from pathlib import Path

import torch
import torch.distributed as dist
from marchkit_torch import nerfacc05
from torch.nn.parallel import DistributedDataParallel

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import train

rank, folder = int(sys.argv[1]), Path(sys.argv[2])
dist.init_process_group("gloo", init_method=(folder / "store").as_uri(), rank=rank, world_size=2)
torch.manual_seed(rank)
views, model, white = train.ball_views(8, 1, "cpu"), train.Model(nerfacc05, 12), torch.ones(3)
wrapped = DistributedDataParallel(model)
optimizer = torch.optim.Adam(model.parameters(), lr=0.5)
for step in range(0, 400, 16):
    model.update_grid(step)
    # Before the forward pass broadcasts rank 0's buffers, which would hide a difference.
    state = {"occs": model.grid.occs.clone(), "binaries": model.grid.binaries.clone()}
    state["batch"] = torch.randint(views.pixels.numel() // 4, (256,))
    origins, directions, rgba = views.rays(state["batch"])
    optimizer.zero_grad()
    (wrapped(origins, directions, white) - train.over(rgba, white)).square().mean().backward()
    optimizer.step()

# An edit on rank 0 reaches the other rank's packed bits with that broadcast.
probe = views.rays(torch.arange(1024))[:2]
model.grid.sampling(*probe, render_step_size=0.1)
if rank == 0:
    model.grid.binaries[:, :6] = False
wrapped(origins, directions, white)
state["samples"] = model.grid.sampling(*probe, render_step_size=0.1)[1]
torch.save(state, folder / f"{rank}.pt")
dist.destroy_process_group()
