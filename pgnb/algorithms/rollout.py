"""What A2C, A3C and PPO share: a few steps in many copies of a task, and the advantages of those steps."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgnb.approximators import Approximator
from pgnb.envs.base import Copies
from pgnb.inputs import Array, Mask
from pgnb.policies import Policy
from pgnb.returns import gae, td_errors


class Rollout(NamedTuple):
    """Arrays that begin with the axes [runs, batch]: each copy's first step, then each one's second, ..."""

    observations: NDArray[Any]
    actions: NDArray[Any]
    rewards: Array
    next_observations: NDArray[Any]
    terminated: Mask
    truncated: Mask
    n_envs: int
    outputs: Any = None  # of the policy that played
    tape: Any = None  # of the forward pass that gave them, if kept


def collect(copies: Copies, policy: Policy[Any], n_steps: int, keep_forward: bool = False) -> Rollout:
    """Follow the policy for n_steps in every copy, from wherever the last rollout stopped.

    keep_forward saves a forward pass for a gradient that is taken before the policy changes.
    """
    outputs_for, tape_for = policy.net.stepwise(n_steps if keep_forward else 1, copies.shape[1])
    head, shape, rows = policy.head, (n_steps, *copies.shape, copies.env.action_space.size), []
    for noise in head.noise(shape, copies.rng).astype(policy.params.dtype):
        seen = copies.observations
        outputs = outputs_for(seen)
        actions, rewards, _, after, terminated, truncated, _ = copies.step(head.choose(outputs, noise))
        rows.append((seen, actions, rewards, after, terminated, truncated, outputs))
    *columns, outputs = [np.concatenate(column, axis=1) for column in zip(*rows, strict=True)]
    return Rollout._make([*columns, copies.shape[1], outputs, tape_for(columns[0]) if keep_forward else None])


def estimate_advantages(
    rollout: Rollout, values: Array, critic: Approximator, gamma: Array, lam: Array
) -> Array:
    """The generalised advantage of each step, [runs, batch]. Adding values gives the critic's target.

    values is the critic's opinion of ``rollout.observations``, and gamma and lam are [runs, 1]. With lam = 1
    this is the n-step return to the end of the rollout, less the value.
    """
    runs, n = len(values), rollout.n_envs
    # The next state is the one that the next step starts from, whose value is known already. The exceptions
    # are the rollout's last step, and a time limit, after which the next step belongs to a new episode.
    next_values = np.empty(values.shape)
    next_values[:, :-n] = values[:, n:]
    unknown: Any = slice(-n, None)
    if np.count_nonzero(rollout.truncated):
        unknown = rollout.truncated.any(axis=0)
        unknown[-n:] = True
    next_values[:, unknown] = critic(rollout.next_observations[:, unknown])[..., 0]

    deltas = td_errors(rollout.rewards, values, next_values, rollout.terminated, gamma)
    ended = rollout.terminated | rollout.truncated
    advantages = gae(_time_first(deltas, n), _time_first(ended, n), gamma, lam)
    return advantages.swapaxes(0, 1).reshape(runs, -1).astype(values.dtype)


def actor_gradient(
    policy: Policy[Any], outputs: Array, tape: Any, actions: NDArray[Any], weights: Array, entropy: Array
) -> Array:
    """The batch's mean of weight * grad log pi(action) + entropy * grad H, in the shape of the parameters.

    outputs and tape come from the policy's forward pass. weights is [runs, batch] and entropy is [runs, 1].
    """
    d_outputs = weights[..., None] * policy.head.score(outputs, actions)
    if np.count_nonzero(entropy):
        d_outputs += entropy[..., None] * policy.head.entropy_gradient(outputs)
    return policy.net.backward(tape, d_outputs / weights.shape[1])


def critic_gradient(critic: Approximator, tape: Any, errors: Array) -> Array:
    """The batch's mean of (target - V) * grad V. The target is a plain number, with no gradient."""
    return critic.backward(tape, errors[..., None] / errors.shape[1])


def _time_first(array: NDArray[Any], n_envs: int) -> NDArray[Any]:
    return array.reshape(len(array), -1, n_envs).swapaxes(0, 1)
