"""Train the demo's pose network on figures that we render, and replace the shipped weights.

python scripts/train_figure_network.py    (about 4 minutes on 2 cores)
"""

import cv2
import numpy as np
import torch

from syncdance.models.weights import weights_of
from syncdance.tasks.demo.puppet import Stance, pose_puppet
from syncdance.tasks.demo.studio import HEIGHT, WIDTH, Studio
from syncdance.tasks.pose.figure_network import WEIGHTS, FigureNetwork
from syncdance.tasks.pose.targets import ideal_maps
from syncdance.tasks.pose.torch_pose import N_HEAT_MAPS

STEPS, BATCH, N_EXAMPLES, SIDE = 7000, 16, 12_000, 160
LOWEST = Stance(-0.5, 0, -20, -10, -60, -10, -60, 0.1, 0.1, -0.6, -0.6, -0.2)
HIGHEST = Stance(0.5, 0.5, 20, 175, 200, 175, 200, 1.0, 1.0, 0.6, 0.6, 0.4)


def example(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A picture [SIDE, SIDE, 3] of figures in random poses, and its maps [57, h, w]."""
    studio = Studio(int(random.integers(2**31)))
    controls = random.uniform(LOWEST, HIGHEST, (3, len(Stance._fields)))
    controls[:, -3:] = controls[:, -3:].clip(0)  # mostly on the floor
    poses = pose_puppet(controls)
    poses[..., 0] += (np.cumsum(random.uniform(1.2, 4.5, 3)) - 5.7)[:, None]
    poses = studio.project(poses[: random.integers(1, 4)])
    frame = next(studio.shoot(poses[None]))

    width, height = (
        round(WIDTH * random.uniform(0.4, 0.6)),
        round(HEIGHT * random.uniform(0.45, 0.55)),
    )
    frame = cv2.resize(frame, (width, height), interpolation=cv2.INTER_AREA)
    left, top = random.integers(width - SIDE), random.integers(height - SIDE + 1)
    poses = (poses + 0.5) * (width / WIDTH, height / HEIGHT) - 0.5 - (left, top)
    picture = frame[top : top + SIDE, left : left + SIDE]
    _, compressed = cv2.imencode(
        ".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, random.integers(50, 99)]
    )
    maps = np.concatenate(ideal_maps(poses, SIDE, SIDE))
    return cv2.imdecode(compressed, cv2.IMREAD_COLOR), maps.astype(np.float16)


def main() -> None:
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    examples = [example(random) for _ in range(N_EXAMPLES)]
    pictures, maps = (torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True))

    network = FigureNetwork().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 6e-3, total_steps=STEPS, pct_start=0.1
    )
    for step in range(STEPS):
        chosen = torch.randint(N_EXAMPLES, (BATCH,))
        errors = (network(pictures[chosen]) - maps[chosen]).square()
        # Peaks cover far fewer cells than fields do, and decide where the joints land.
        loss = 5 * errors[:, :N_HEAT_MAPS].mean() + errors[:, N_HEAT_MAPS:].mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % 500 == 0:
            print(f"step {step}: loss {loss.item():.5f}", flush=True)
    WEIGHTS.write_bytes(weights_of(network))


if __name__ == "__main__":
    main()
