"""Tables, linear functions and small networks behind one interface, with their gradients written by hand.

An approximator wraps one array, ``params``, whose first axis is the run. It maps inputs [runs, batch, ...] to
outputs [runs, batch, outputs], each run with its own parameters. Change ``params`` in place only.
"""

from __future__ import annotations  # or nested functions would build theirs at every call

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from functools import lru_cache
from itertools import cycle, pairwise, repeat
from math import gcd
from operator import iadd
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pgnb import inputs
from pgnb.inputs import Array, Ints

MAX_ACTIVATIONS = 500_000_000  # in one forward pass: 2 GB of float32
MANY_ROWS = 1000  # of inputs, in all the runs together
_ONE = np.array(1, np.float32)  # quicker than a plain 1, which numpy converts each time
Stepwise: TypeAlias = tuple[Callable[[NDArray[Any]], Array], Callable[[NDArray[Any]], Any]]


class Approximator(ABC):
    """A function with parameters, and its backward pass."""

    def __init__(self, params: Array) -> None:
        self._attach(params)

    @abstractmethod
    def forward(self, x: NDArray[Any]) -> tuple[Array, Any]:
        """The outputs, and a tape: whatever the backward pass must remember."""

    @abstractmethod
    def backward(self, tape: Any, d_outputs: Array) -> Array:
        """The gradient of ``sum(d_outputs * outputs)`` with respect to params, in the shape of params."""

    def __call__(self, x: NDArray[Any]) -> Array:
        """The outputs alone."""
        return self.forward(x)[0]

    def stepwise(self, steps: int, batch: int) -> Stepwise:
        """For playing: one function gives each step's outputs in turn, and one the tape of them all joined.

        The second may reuse the work of the first, so call it after exactly ``steps`` steps, with params
        unchanged.
        """
        return self, lambda x: self.forward(x)[1]

    def with_params(self, params: Array) -> Self:
        """The same function over other parameters, for any number of runs. They are shared, not copied."""
        other = copy(self)
        other._attach(params)
        return other

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.with_params(self.params.copy())  # a plain deep copy would cut the views into params

    def _attach(self, params: Array) -> None:
        self.params = params


class Table(Approximator):
    """One row of outputs for each observation: params is [runs, observations, outputs]."""

    def forward(self, x: Ints) -> tuple[Array, Ints]:
        """Look up the rows. The tape is their numbers, counted through all the runs' tables."""
        rows = x + self._first_row
        return self.params.reshape(-1, self.params.shape[2]).take(rows, 0), rows

    def backward(self, tape: Ints, d_outputs: Array) -> Array:
        """Add each of d_outputs to the row that it came from."""
        runs, n_rows, n_outputs = self.params.shape
        if tape.shape[1] > 1:
            return sum_by_row(tape, d_outputs, runs * n_rows).reshape(self.params.shape)
        gradient = np.zeros((runs * n_rows, n_outputs))
        gradient[tape] = d_outputs  # one row a run, so there is nothing to add up
        return gradient.reshape(self.params.shape)

    def add_to_rows(self, tape: Ints, changes: Array) -> None:
        """Add changes, [runs, 1, outputs], to one row of each run's table. params must be contiguous."""
        if self.params.shape[2] == 1:  # a single axis is much quicker to index
            entries = self.params.ravel()
            entries[tape] = entries[tape] + changes[..., 0]
        else:
            rows = self.params.reshape(-1, self.params.shape[2])
            rows[tape] = rows.take(tape, 0) + changes

    def _attach(self, params: Array) -> None:
        self.params = params
        self._first_row = params.shape[1] * np.arange(len(params))[:, None]


class Linear(Approximator):
    """outputs = features(x) @ params, where params is [runs, D, outputs] and features(x) is [..., D]."""

    def __init__(self, params: Array, features: Callable[[NDArray[Any]], Array]) -> None:
        self.features = features
        super().__init__(params)

    def forward(self, x: NDArray[Any]) -> tuple[Array, Array]:
        """The tape is the features."""
        features = self.features(x)
        return features @ self.params, features

    def backward(self, tape: Array, d_outputs: Array) -> Array:
        """Each weight's gradient is its feature times its output's."""
        return tape.swapaxes(1, 2) @ d_outputs


class ActionFeatures(Approximator):
    """h(s, a) = features[s, a] @ theta, where features is [states, A, D] and params is [runs, D]."""

    def __init__(self, params: Array, features: Array) -> None:
        self.features = features
        super().__init__(params)

    def forward(self, x: Ints) -> tuple[Array, Array]:
        """The tape is the features of the states in x."""
        features = self.features[x]
        return np.einsum("rbad,rd->rba", features, self.params), features

    def backward(self, tape: Array, d_outputs: Array) -> Array:
        """The features, weighted by d_outputs."""
        return np.einsum("rbad,rba->rd", tape, d_outputs)


class MLP(Approximator):
    """A network with layers of the given sizes, inputs first, and a linear last layer. Make one with ``mlp``.

    params is one flat row a run, so an optimiser treats a network like a table. ``layers`` holds views into
    it: a pair of weights [runs, in, out] and biases [runs, 1, out] for each layer.
    """

    def __init__(self, params: Array, sizes: Sequence[int], activation: str = "tanh") -> None:
        self.sizes = tuple(sizes)
        self._largest_batch = MAX_ACTIVATIONS // sum(sizes)
        inputs.choice("activation", activation, ("tanh", "relu"))
        self._activate: Callable[[Array, Array], Array] = np.tanh if activation == "tanh" else _relu
        self._slope = _tanh_slope if activation == "tanh" else _relu_slope
        super().__init__(params)

    def forward(self, x: NDArray[Any]) -> tuple[Array, list[Array]]:
        """The tape is the input of each layer. Observations that are integers are made one-hot."""
        if x.size > self._largest_batch:
            what = f"layers {list(self.sizes)} on {x.shape[0]:,} x {x.shape[1]:,} inputs"
            inputs.check_size(what, *x.shape[:2], sum(self.sizes), limit=MAX_ACTIVATIONS)
        add = iadd if len(x) * x.shape[1] < MANY_ROWS else _add_to_many_rows
        return self._propagate(x, self._stages, add)

    def backward(self, tape: list[Array], d_outputs: Array) -> Array:
        """The chain rule, from the last layer to the first."""
        d, parts = self._enter(d_outputs), []
        runs, ones = len(self.params), _ones(d.shape[-2], d.dtype)
        for layer in reversed(range(len(tape))):
            d_weights, d_biases = self._product(tape[layer].swapaxes(-1, -2), d), self._product(ones, d)
            parts += [d_biases.reshape(runs, -1), d_weights.reshape(runs, -1)]
            if layer > 0:
                d = self._back_through(layer, tape, d)
        return np.concatenate(parts[::-1], axis=1)

    def input_gradient(self, tape: list[Array], d_outputs: Array) -> Array:
        """The gradient of ``sum(d_outputs * outputs)`` with respect to the inputs, [runs, batch, inputs]."""
        d = self._enter(d_outputs)
        for layer in reversed(range(len(tape))):
            d = self._back_through(layer, tape, d)
        return d[None] if self._alone else d

    def stepwise(self, steps: int, batch: int) -> Stepwise:
        """Each step writes its hidden values straight into the tape of the whole."""
        runs = () if self._alone else (len(self.params),)
        hidden = [np.empty((steps, *runs, batch, size), self.params.dtype) for size in self.sizes[1:-1]]
        destinations: list[Any] = [*hidden, [None] * steps]  # the caller keeps the outputs
        # Adding arrays of one shape is quickest, so the biases are repeated for the batch.
        by_layer = [
            zip(repeat(weights), repeat(biases.repeat(batch, axis=-2)), slots)
            for (weights, biases, _), slots in zip(self._stages, destinations, strict=True)
        ]
        by_step = cycle(zip(*by_layer, strict=True))

        def tape_for(x: NDArray[Any]) -> list[Array]:
            return [self._enter(x), *(z.swapaxes(0, -3).reshape(*runs, steps * batch, -1) for z in hidden)]

        return lambda x: self._propagate(x, next(by_step), iadd)[0], tape_for

    def _propagate(self, x: NDArray[Any], stages: Sequence[Any], add: Any) -> tuple[Array, list[Array]]:
        """A stage is a layer's weights, its biases, and where to put its values: None for a new array."""
        z, product, activate = self._enter(x), self._product, self._activate
        tape: list[Array] = []
        for weights, biases, slot in stages:
            tape.append(activate(z, z) if tape else z)
            z = add(product(z, weights, slot), biases)
        return z[None] if self._alone else z, tape

    def _enter(self, x: NDArray[Any]) -> Array:
        if x.ndim == 2:
            x = x[..., None] == np.arange(self.sizes[0])
        return (x.squeeze(0) if self._alone else x).astype(self.params.dtype, copy=False)

    def _back_through(self, layer: int, tape: list[Array], d: Array) -> Array:
        """Carry a gradient back through a layer's weights, and through the activation that fed them."""
        transposed = self._stages[layer][0].swapaxes(-1, -2)
        if not self._alone:
            d, transposed = _suited_to_matmul(d, transposed)
        d = self._product(d, transposed)
        if layer > 0:
            d *= self._slope(tape[layer])
        return d

    def _attach(self, params: Array) -> None:
        self.params = params
        self.layers = self._split(params)
        # One run alone works on plain matrices, without the run axis: dot gets going sooner than matmul.
        self._alone = len(params) == 1
        self._stages = [(w[0], b[0], None) if self._alone else (w, b, None) for w, b in self.layers]
        self._product = np.ndarray.dot if self._alone else np.matmul

    def _split(self, flat: Array) -> list[tuple[Array, Array]]:
        layers, start = [], 0
        for n_in, n_out in pairwise(self.sizes):
            stop = start + (n_in + 1) * n_out
            block = flat[:, start:stop].reshape(-1, n_in + 1, n_out)
            layers.append((block[:, :-1], block[:, -1:]))
            start = stop
        return layers


class WithConstants(Approximator):
    """Another approximator's outputs, followed by learned numbers that ignore the input.

    A Gaussian policy's log standard deviations are such numbers. params is one flat row a run: the
    other's parameters, then the constants.
    """

    def __init__(self, inner: Approximator, constants: Array) -> None:
        self.inner, self._size = inner, inner.params[0].size
        flat = inner.params.reshape(len(inner.params), -1)
        super().__init__(np.hstack([flat, np.tile(constants, (len(flat), 1))], dtype=flat.dtype))

    def forward(self, x: NDArray[Any]) -> tuple[Array, Any]:
        """The tape is the other approximator's."""
        outputs, tape = self.inner.forward(x)
        return self._extend(outputs), tape

    def backward(self, tape: Any, d_outputs: Array) -> Array:
        """A constant is an output, so its gradient is that output's, summed over the batch."""
        n = self.constants.shape[1]
        d_inner = self.inner.backward(tape, d_outputs[..., :-n]).reshape(-1, self._size)
        return np.concatenate([d_inner, d_outputs[..., -n:].sum(axis=1)], axis=1, dtype=d_inner.dtype)

    def stepwise(self, steps: int, batch: int) -> Stepwise:
        """The other approximator's two functions, with the constants added to the outputs."""
        outputs_for, tape_for = self.inner.stepwise(steps, batch)
        return lambda x: self._extend(outputs_for(x)), tape_for

    def _extend(self, outputs: Array) -> Array:
        return np.concatenate([outputs, self.constants[:, None].repeat(outputs.shape[1], axis=1)], axis=2)

    def _attach(self, params: Array) -> None:
        self.params, self.constants = params, params[:, self._size :]
        self.inner = self.inner.with_params(params[:, : self._size].reshape(-1, *self.inner.params.shape[1:]))


def mlp(
    sizes: Sequence[int],
    runs: int,
    rng: np.random.Generator,
    activation: str = "tanh",
    output_scale: float = 1.0,
) -> MLP:
    """A float32 network for each run, with sizes (inputs, hidden, ..., outputs).

    Biases start at zero, and weights at random with a spread that keeps the signal's size from layer to
    layer. A small output_scale shrinks the last layer, so that a policy starts out nearly uniform.
    """
    sizes = [inputs.count("the size of a layer", size) for size in sizes]
    n_params = sum((n_in + 1) * n_out for n_in, n_out in pairwise(sizes))
    inputs.check_size(f"{runs:,} networks with layers {sizes}", runs, n_params)
    # Once it has freed one large block, Linux's allocator reuses memory, which halves the time for many runs.
    np.empty(30_000_000, np.uint8)
    net = MLP(np.zeros((runs, n_params), np.float32), sizes, activation)
    gains = [2**0.5 if activation == "relu" else 1.0] * (len(sizes) - 2) + [output_scale]
    for (weights, _), gain in zip(net.layers, gains, strict=True):
        weights[...] = rng.normal(0, gain / weights.shape[1] ** 0.5, weights.shape)
    return net


def _add_to_many_rows(z: Array, biases: Array) -> Array:
    """z + biases, in place if it can be. numpy is slow along short rows, so several are joined into one."""
    joined = biases.repeat(gcd(z.shape[-2], 16), axis=-2).reshape(*biases.shape[:-1], -1)
    rows = z.reshape(*z.shape[:-2], -1, joined.shape[-1])
    rows += joined
    return rows.reshape(z.shape)


def _suited_to_matmul(d: Array, transposed: Array) -> tuple[Array, Array]:
    """Two factors with the same product as these, which matmul finds sooner."""
    batch, width = d.shape[1:]
    if width == 1:  # it is slow at an outer product, so add two halves of one
        return d.repeat(2, axis=2), transposed.repeat(2, axis=1) / 2
    return d, transposed.copy() if batch >= 4 * width else transposed  # a long batch repays a copy in order


def _tanh_slope(outputs: Array) -> Array:
    squares = np.square(outputs)
    return np.subtract(_ONE, squares, out=squares)


@lru_cache(maxsize=8)
def _ones(batch: int, dtype: np.dtype[Any]) -> Array:
    """A row whose product with a matrix sums over the batch."""
    return np.ones((1, batch), dtype)


def _relu(z: Array, out: Array) -> Array:
    return z.clip(0, np.inf, out=out)


def _relu_slope(outputs: Array) -> NDArray[Any]:
    return outputs > 0


def sum_by_row(rows: Ints, values: Array, n_rows: int) -> Array:
    """Totals, [n_rows, columns], of values, [..., columns], each added to the row that rows, [...], names."""
    totals = np.empty((n_rows, values.shape[-1]))
    for column in range(values.shape[-1]):
        totals[:, column] = np.bincount(rows.ravel(), values[..., column].ravel(), n_rows)
    return totals
