"""Adapters that give three movement primitive libraries one interface. Rollouts are positions."""

import torch
from movement_primitives import dmp_fast  # noqa: F401  Without it, the peer falls back to Python.
from movement_primitives.dmp import DMP
from mp_pytorch.mp import MPFactory

from motorium.generation import PrimitiveNetwork
from motorium.utils.array_math import FloatArray

torch.set_num_threads(1)
torch.set_grad_enabled(False)


class MotoriumAdapter:
    """Motorium's `PrimitiveNetwork`, with a single primitive."""

    NAME = "Motorium"

    def __init__(self, dimension_count: int, weight_count: int, duration_s: float) -> None:
        self._dimension_count = dimension_count
        self._weight_count = weight_count
        self._duration_s = duration_s

    def fit(self, times: FloatArray, positions: FloatArray) -> None:
        self._network = PrimitiveNetwork(self._dimension_count, self._weight_count)
        self._network.learn("shape", times, positions)

    def compute_rollout(self, goal: FloatArray | None, sample_count: int) -> FloatArray:
        return self._network.rollout("shape", goal=goal, samples=sample_count).positions

    compute_batch_rollout = compute_rollout

    def replan(
        self,
        time: float,
        position: FloatArray,
        velocity: FloatArray,
        goal: FloatArray,
        sample_count: int,
    ) -> FloatArray:
        remainder = self._network.movement("shape").replan(time, goal, position, velocity)
        return remainder.rollout(sample_count).positions

    def run_steps(self, goal: FloatArray, step_count: int) -> None:
        movement = self._network.movement("shape", goal=goal)
        time_step_s = self._duration_s / step_count
        for index in range(step_count):
            movement.at(index * time_step_s)


class DmpAdapter:
    """The DMP of movement-primitives. It has no batch call, and replans only by stepping."""

    NAME = "movement-primitives"

    def __init__(self, dimension_count: int, weight_count: int, duration_s: float) -> None:
        self._dmp = DMP(dimension_count, duration_s, n_weights_per_dim=weight_count)

    def fit(self, times: FloatArray, positions: FloatArray) -> None:
        self._dmp.imitate(times, positions)

    def compute_rollout(self, goal: FloatArray | None, sample_count: int) -> FloatArray:
        self._configure_dmp(goal, sample_count)
        return self._dmp.open_loop()[1][:sample_count]

    def run_steps(self, goal: FloatArray, step_count: int) -> None:
        self._configure_dmp(goal, step_count)
        self._dmp.reset()
        state = self._dmp.start_y, self._dmp.start_yd
        for _ in range(step_count):
            state = self._dmp.step(*state)

    def _configure_dmp(self, goal: FloatArray | None, sample_count: int) -> None:
        self._dmp.dt_ = self._dmp.execution_time_ / (sample_count - 1)
        self._dmp.configure(goal_y=goal)


class ProDmpAdapter:
    """The ProDMP of mp-pytorch. Its goal is a learned parameter, and it has no single-step call."""

    NAME = "ProDMP"

    def __init__(self, dimension_count: int, weight_count: int, duration_s: float) -> None:
        config = {
            "num_basis": weight_count,
            "dt": duration_s / 1000,
            "alpha": 25,
            "alpha_phase": 2,
            "basis_bandwidth_factor": 2,
            "num_basis_outside": 0,
        }
        self._primitive = MPFactory.init_mp(
            "prodmp", config, dimension_count, duration_s, dtype=torch.float64
        )
        self._dimension_count = dimension_count
        self._duration_s = duration_s
        self._cached_shape: tuple[tuple[int, ...], int] | None = None

    def fit(self, times: FloatArray, positions: FloatArray) -> None:
        self._fit_result = self._primitive.learn_mp_params_from_trajs(
            torch.from_numpy(times), torch.from_numpy(positions)
        )
        self._demonstrated_goal = positions[-1]
        self._cached_shape = None

    def compute_rollout(self, goal: FloatArray | None, sample_count: int) -> FloatArray:
        goal = self._demonstrated_goal if goal is None else goal
        if self._cached_shape == (goal.shape, sample_count):
            # The library reuses the times and the initial state of the previous call.
            return self._primitive.get_traj_pos(params=self._build_parameters(goal)).numpy()
        self._cached_shape = (goal.shape, sample_count)
        position, velocity = self._fit_result["init_pos"], self._fit_result["init_vel"]
        return self._compute_positions(0.0, position, velocity, goal, sample_count)

    compute_batch_rollout = compute_rollout

    def replan(
        self,
        time: float,
        position: FloatArray,
        velocity: FloatArray,
        goal: FloatArray,
        sample_count: int,
    ) -> FloatArray:
        self._cached_shape = None
        state = torch.from_numpy(position), torch.from_numpy(velocity)
        return self._compute_positions(time, *state, goal, sample_count)

    def _build_parameters(self, goal: FloatArray) -> torch.Tensor:
        batch_shape = goal.shape[:-1]
        weights = self._fit_result["params"].reshape(self._dimension_count, -1)
        weights = weights.repeat(*batch_shape, 1, 1)
        weights[..., -1] += torch.from_numpy(goal - self._demonstrated_goal)
        return weights.reshape(*batch_shape, -1)

    def _compute_positions(
        self,
        time: float,
        position: torch.Tensor,
        velocity: torch.Tensor,
        goal: FloatArray,
        sample_count: int,
    ) -> FloatArray:
        batch_shape = goal.shape[:-1]
        times = torch.linspace(time, self._duration_s, sample_count, dtype=torch.float64)
        return self._primitive.get_traj_pos(
            times.expand(*batch_shape, -1),
            self._build_parameters(goal),
            torch.full(batch_shape, time, dtype=torch.float64),
            position.expand(*batch_shape, -1),
            velocity.expand(*batch_shape, -1),
        ).numpy()
