"""Proximal policy optimisation: many steps on each rollout, with no reward for straying far from it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pgnb import inputs
from pgnb.algorithms.agent import MAX_TOTAL_STEPS, Schedule, make_agent, run_settings
from pgnb.algorithms.parts import Features, Hidden, run_sizes
from pgnb.algorithms.result import Result
from pgnb.algorithms.rollout import Rollout, actor_gradient, collect, critic_gradient, estimate_advantages
from pgnb.approximators import Approximator
from pgnb.clipping import score_weights
from pgnb.envs.base import Copies, Env
from pgnb.envs.tabular import as_env
from pgnb.inputs import Array, Seed
from pgnb.mdp import MDP
from pgnb.policies import Policy

MEASURES = ("kl", "outside", "max_ratio")


@np.errstate(all="ignore")
def ppo(
    env: Env | MDP,
    *,
    clip: ArrayLike | None = 0.2,
    epochs: int = 4,
    minibatches: int = 8,
    standardise: bool = True,
    diagnostics: bool = False,
    steps: int = 100_000,
    runs: int = 1,
    seed: Seed = 0,
    alpha: ArrayLike | None = None,
    alpha_critic: ArrayLike | None = None,
    gamma: ArrayLike = 0.97,
    lam: ArrayLike = 0.9,
    entropy: ArrayLike = 0.0,
    n_envs: int = 8,
    n_steps: int = 128,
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
    """Train with PPO's clipped objective for at most ``steps`` steps in each run.

    Each rollout is used ``epochs`` times, shuffled and cut into ``minibatches`` parts with one update each.
    A sample stops pushing once its probability ratio has moved by ``clip`` in the direction that it favours.
    clip is one number or one a run; None switches it off. With ``standardise``, each rollout's advantages are
    given mean 0 and standard deviation 1. The other settings are those of ``a2c``.

    With ``diagnostics``, ``result.extras`` says how far the policy moved on each rollout, in arrays of shape
    [runs, rollouts]: "kl" estimates the mean KL divergence from the old policy, "outside" is the share of
    ratios outside the clip range, and "max_ratio" is the largest. They are NaN where a run has diverged.
    """
    env, rng = as_env(env, max_steps), inputs.generator(seed)
    runs, steps = run_sizes(runs, steps, "steps", MAX_TOTAL_STEPS)
    gamma, lam, entropy = run_settings(runs, gamma, lam, entropy)
    form = hidden, critic_hidden, features, theta0, log_std
    agent = make_agent(env, runs, rng, *form, alpha, alpha_critic, optimiser, max_norm)
    schedule = Schedule("PPO", agent, steps, n_envs, n_steps, anneal, snapshots)
    clip = np.full((runs, 1), np.inf) if clip is None else inputs.per_run("clip", clip, runs, low=0)[:, None]
    epochs = inputs.count("epochs", epochs, limit=10_000)
    minibatches = min(inputs.count("minibatches", minibatches), schedule.batch)
    standardise = inputs.flag("standardise", standardise)
    diagnostics = inputs.flag("diagnostics", diagnostics)
    policy, critic, moves = agent.policy, agent.critic, []

    with Copies(env, (runs, schedule.n_envs), rng) as copies:
        for scale in schedule:
            rollout = collect(copies, policy, schedule.n_steps)
            batch = freeze(rollout, policy, critic, gamma, lam, standardise)
            for _ in range(epochs):
                for part in batch.shuffled(minibatches, rng):
                    agent.step(*ppo_gradients(policy, critic, part, clip, entropy), scale)
            if diagnostics:
                moves.append(_movement(policy, batch, clip))
        extras = dict(zip(MEASURES, np.stack(moves, axis=-1), strict=True)) if moves else {}
        return schedule.result(copies, **extras)


class Batch(NamedTuple):
    """What stays fixed while one rollout is reused. Arrays begin with the axes [runs, batch]."""

    observations: NDArray[Any]
    actions: NDArray[Any]
    old_log_probs: Array
    advantages: Array
    targets: Array

    def shuffled(self, parts: int, rng: np.random.Generator) -> Iterator["Batch"]:
        """The same samples, dealt at random into parts of nearly equal size."""
        order = rng.permutation(self.actions.shape[1])
        for part in range(parts):
            yield Batch._make([array.take(order[part::parts], axis=1) for array in self])


def freeze(
    rollout: Rollout, policy: Policy[Any], critic: Approximator, gamma: Array, lam: Array, standardise: bool
) -> Batch:
    """Record what the policy and the critic made of a rollout, before either of them changes."""
    observations, actions = rollout.observations, rollout.actions
    old_log_probs = policy.head.log_prob(rollout.outputs, actions)
    values = critic(observations)[..., 0]
    advantages = estimate_advantages(rollout, values, critic, gamma, lam)
    targets = advantages + values
    if standardise and advantages.shape[1] > 1:
        advantages -= advantages.mean(axis=1, keepdims=True)
        advantages /= advantages.std(axis=1, keepdims=True) + 1e-8
    return Batch(observations, actions, old_log_probs, advantages, targets)


def ppo_gradients(
    policy: Policy[Any], critic: Approximator, batch: Batch, clip: Array, entropy: Array
) -> tuple[Array, Array]:
    """The gradient of the clipped objective, and the direction in which to move the critic."""
    outputs, actor_tape = policy.net.forward(batch.observations)
    ratios = np.exp(policy.head.log_prob(outputs, batch.actions) - batch.old_log_probs)
    weights = score_weights(ratios, batch.advantages, clip)
    values, critic_tape = critic.forward(batch.observations)
    return (
        actor_gradient(policy, outputs, actor_tape, batch.actions, weights, entropy),
        critic_gradient(critic, critic_tape, errors=batch.targets - values[..., 0]),
    )


def _movement(policy: Policy[Any], batch: Batch, clip: Array) -> list[Array]:
    log_ratios = policy.head.log_prob(policy.net(batch.observations), batch.actions) - batch.old_log_probs
    changes = np.expm1(log_ratios, dtype=float)
    return [
        (changes - log_ratios).mean(axis=1),
        (np.abs(changes) > clip).mean(axis=1),
        1 + changes.max(axis=1),
    ]
