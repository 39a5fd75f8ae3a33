import re
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import pgnb
from pgnb.envs import Copies, from_gymnasium


class Probe(gymnasium.Env):
    """Insists on legal actions, pays their sum, and ends as it is told to."""

    def __init__(self, observations=None, actions=None, terminate_at=0, truncate_at=0, log=None, reward=None):
        self.observation_space = observations or spaces.Discrete(100, start=-7)
        self.action_space = actions or spaces.Discrete(3, start=10)
        self.terminate_at, self.truncate_at, self.reward = terminate_at, truncate_at, reward
        self.log = [] if log is None else log
        self.log.append("made")

    def seen(self):
        space = self.observation_space
        if isinstance(space, spaces.Discrete):
            return space.start + self.t
        return np.full(space.shape, self.t, space.dtype)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t = 0
        return self.seen(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.t += 1
        reward = float(np.sum(action)) if self.reward is None else self.reward
        return self.seen(), reward, self.t == self.terminate_at, self.t == self.truncate_at, {}

    def close(self):
        self.log.append("closed")


def copies_of(shape=(1, 2), **options):
    return Copies(from_gymnasium(Probe, **options), shape, np.random.default_rng(0))


def test_discrete_spaces_are_counted_from_zero_wherever_they_start():
    copies = copies_of()
    assert copies.observations.tolist() == [[0, 0]]
    step = copies.step(np.array([[0, 2]]))
    assert step.rewards.tolist() == [[10, 12]]
    assert step.next_observations.tolist() == [[1, 1]]


@pytest.mark.parametrize("shape", [(), (1,), (2, 3)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_boxes_of_any_shape_and_type_are_flattened_and_kept_in_bounds(shape, dtype):
    size = int(np.prod(shape))
    copies = copies_of(
        (1, 4), observations=spaces.Box(0, 99, shape, dtype), actions=spaces.Box(-1, 3, shape, dtype)
    )
    step = copies.step(np.array([[-9, 9, 1.75, np.nan]])[..., None].repeat(size, axis=2))
    assert step.next_observations.shape == (1, 4, size)
    assert (step.rewards / size).tolist() == [[-1, 3, 2 if dtype is np.int64 else 1.75, 0]]


@pytest.mark.parametrize(("terminate_at", "truncate_at"), [(2, 0), (0, 2), (2, 2)])
def test_an_ending_keeps_its_kind_and_its_last_observation(terminate_at, truncate_at):
    copies = copies_of(terminate_at=terminate_at, truncate_at=truncate_at)
    first, second = (copies.step(np.zeros((1, 2), int)) for _ in range(2))
    assert not first.ended.any()
    assert (second.terminated == bool(terminate_at)).all()
    assert (second.truncated == (not terminate_at)).all()
    assert second.next_observations.tolist() == [[2, 2]]
    assert copies.observations.tolist() == [[0, 0]]


def test_an_observation_array_that_the_simulator_reuses_is_copied():
    class Reusing(Probe):
        buffer = np.zeros(1)

        def seen(self):
            self.buffer[0] = self.t
            return self.buffer

    task = from_gymnasium(Reusing, observations=spaces.Box(0, 9, (1,), float), terminate_at=1)
    assert Copies(task, (1, 1), np.random.default_rng(0)).step(np.array([[0]])).next_observations.item() == 1


def test_the_time_limit_is_gymnasiums_or_else_a_fallback():
    assert from_gymnasium("CartPole-v1").max_steps == 500
    assert from_gymnasium("CartPole-v1", max_episode_steps=50_000).max_steps == 50_000
    assert from_gymnasium(lambda: gymnasium.wrappers.TimeLimit(Probe(), 20_000)).max_steps == 20_000
    assert from_gymnasium(Probe).max_steps == 10_000


def test_the_seed_decides_everything_and_copies_differ():
    task = from_gymnasium("CartPole-v1")
    first, again, other = (pgnb.a2c(task, steps=400, runs=2, seed=seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.theta, again.theta)
    assert not np.array_equal(first.theta, other.theta)
    assert len(np.unique(Copies(task, (2, 4), np.random.default_rng(0)).observations[..., 0])) == 8


def test_every_simulator_is_closed_even_after_an_error():
    log = []
    pgnb.ppo(from_gymnasium(Probe, log=log, terminate_at=3), steps=64).evaluate(3)
    with pytest.raises(ValueError, match=r"Probe's rewards\[0\] is nan"):
        pgnb.a2c(from_gymnasium(Probe, log=log, reward=np.nan), steps=64)
    assert log.count("made") == log.count("closed") == 21


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("Blackjack-v1", "observations are Tuple.*FlattenObservation"),
        (lambda: Probe(actions=spaces.MultiDiscrete([2, 2])), "actions are MultiDiscrete"),
        (Probe(), "needs an id or a function"),
        (lambda: gymnasium.make_vec("CartPole-v1", 2), "must return one gymnasium.Env"),
    ],
)
def test_refusals_name_the_cause(task, message):
    with pytest.raises(TypeError, match=message):
        from_gymnasium(task)


def test_one_shared_simulator_and_too_many_simulators_are_refused():
    shared = Probe()
    with pytest.raises(ValueError, match="same environment twice"):
        pgnb.a2c(from_gymnasium(lambda: shared), steps=64)
    with pytest.raises(ValueError, match="limit is 20,000"):
        copies_of((1000, 1000))


def test_a_missing_gymnasium_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(ImportError, match="pip install gymnasium"):
        from_gymnasium("CartPole-v1")


@pytest.mark.slow
def test_a2c_learns_a_task_that_the_book_does_not_use():
    lake = from_gymnasium("FrozenLake8x8-v1", is_slippery=False)
    result = pgnb.a2c(lake, steps=60_000, runs=6)
    assert result.evaluate(20).mean() > 0.3  # acting at random reaches the goal less than once in 100


def trained_in_chapter_9(request, first_word):
    """Run one of the listings that the book does not execute, as far as its result."""
    chapter = (request.config.rootpath / "book" / "09-a2c.md").read_text(encoding="utf-8")
    names = {"pgnb": pgnb}
    exec(re.search(rf"```python\n({first_word}.*?\nresult = .*?\n)", chapter, re.S)[1], names)
    return names["result"]


@pytest.mark.slow
def test_most_runs_of_the_acrobot_in_chapter_9_end_near_minus_100(request):
    assert np.median(trained_in_chapter_9(request, "acrobot").evaluate(20)) == pytest.approx(-100, abs=25)


@pytest.mark.slow
def test_the_room_in_chapter_9_runs_and_learns(request):
    result = trained_in_chapter_9(request, "import")
    untrained = pgnb.a2c(result.env, steps=8, alpha=0)
    assert untrained.evaluate(50)[0] == pytest.approx(-20, abs=4)
    assert np.median(result.evaluate(20)) > -12
