"""Advantage actor-critic: one gradient step for each short rollout of many copies of the task."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pgnb import inputs
from pgnb.algorithms.agent import MAX_TOTAL_STEPS, Schedule, make_agent, run_settings
from pgnb.algorithms.parts import Features, Hidden, run_sizes
from pgnb.algorithms.result import Result
from pgnb.algorithms.rollout import Rollout, actor_gradient, collect, critic_gradient, estimate_advantages
from pgnb.approximators import Approximator
from pgnb.envs.base import Copies, Env
from pgnb.envs.tabular import as_env
from pgnb.inputs import Array, Seed
from pgnb.mdp import MDP
from pgnb.policies import Policy


@np.errstate(all="ignore")
def a2c(
    env: Env | MDP,
    *,
    steps: int = 200_000,
    runs: int = 1,
    seed: Seed = 0,
    alpha: ArrayLike | None = None,
    alpha_critic: ArrayLike | None = None,
    gamma: ArrayLike = 0.98,
    lam: ArrayLike = 1.0,
    entropy: ArrayLike = 0.0,
    n_envs: int = 8,
    n_steps: int = 16,
    hidden: Hidden = None,
    critic_hidden: Hidden = None,
    features: Features = None,
    theta0: ArrayLike | None = None,
    log_std: float = 0.0,
    optimiser: str = "adam",
    max_norm: float | None = 0.5,
    anneal: bool = True,
    max_steps: int | None = None,
    snapshots: int = 50,
) -> Result:
    """Train with A2C for at most ``steps`` steps in each run, counted over all its copies of the task.

    Each update follows the policy for ``n_steps`` in ``n_envs`` copies, and takes one step along the mean of
    advantage * score, plus ``entropy`` times the gradient of the policy's entropy. Advantages are n-step
    returns less the critic's value; ``lam`` below 1 makes them GAE. As is usual, the weight gamma^t is left
    out. alpha, alpha_critic, gamma, lam and entropy each take one number or one number a run.

    The policy is a table if observations are discrete, and otherwise a network with ``hidden=(32, 32)``.
    ``hidden=()`` makes it linear in the observation, and ``features`` linear in features of your own, as in
    ``reinforce``. The critic is of the same kind unless ``critic_hidden`` is given. theta0, log_std and
    snapshots are as in ``reinforce``.

    The step sizes alpha and alpha_critic default to 0.003 and 0.01 for networks, and otherwise to 0.03 and
    0.1. With ``anneal`` they fall in a straight line to zero. ``optimiser`` is "adam", "rmsprop" or "sgd". A
    gradient longer than ``max_norm`` is first shrunk to that length. max_steps replaces the task's step cap.
    """
    env, rng = as_env(env, max_steps), inputs.generator(seed)
    runs, steps = run_sizes(runs, steps, "steps", MAX_TOTAL_STEPS)
    gamma, lam, entropy = run_settings(runs, gamma, lam, entropy)
    form = hidden, critic_hidden, features, theta0, log_std
    agent = make_agent(env, runs, rng, *form, alpha, alpha_critic, optimiser, max_norm)
    schedule = Schedule("A2C", agent, steps, n_envs, n_steps, anneal, snapshots)

    with Copies(env, (runs, schedule.n_envs), rng) as copies:
        for scale in schedule:
            rollout = collect(copies, agent.policy, schedule.n_steps, keep_forward=True)
            agent.step(*a2c_gradients(agent.policy, agent.critic, rollout, gamma, lam, entropy), scale)
        return schedule.result(copies)


def a2c_gradients(
    policy: Policy[Any], critic: Approximator, rollout: Rollout, gamma: Array, lam: Array, entropy: Array
) -> tuple[Array, Array]:
    """The directions in which one rollout says to move the actor and the critic."""
    values, critic_tape = critic.forward(rollout.observations)
    advantages = estimate_advantages(rollout, values[..., 0], critic, gamma, lam)
    outputs, actor_tape = rollout.outputs, rollout.tape
    if actor_tape is None:
        outputs, actor_tape = policy.net.forward(rollout.observations)
    return (
        actor_gradient(policy, outputs, actor_tape, rollout.actions, advantages, entropy),
        critic_gradient(critic, critic_tape, errors=advantages),  # the target less V is the advantage
    )
