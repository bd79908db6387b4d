"""The workloads in JAX, with the whole step under `jit`."""

import os
import sys
from typing import Any

import jax
import jax.numpy as jnp
import method
from jax import Array
from jax_models import Model, generator, model, normal
from method import BATCHES, CLASSES, Step, Workload

RATE = 1e-3
# The parameters, Adam's two moments of each, and the count of steps.
State = tuple[Any, Any, Any, Array]


def loss(workload: Workload, output: Array, target: Array) -> Array:
    if not workload.regression_outputs:
        return -jnp.take_along_axis(jax.nn.log_softmax(output), target[:, None], 1).mean()
    distance = jnp.abs(output - target)
    if workload.name == "housing":
        return jnp.where(distance < 1, 0.5 * distance * distance, distance - 0.5).mean()
    return (distance * distance).mean()


def adam(state: State, gradients: Any, weight_decay: float) -> State:
    parameters, means, squares, steps = state
    steps += 1
    means = jax.tree.map(lambda mean, g: 0.9 * mean + 0.1 * g, means, gradients)
    squares = jax.tree.map(lambda square, g: 0.999 * square + 0.001 * g * g, squares, gradients)
    step_size, correction = RATE / (1 - 0.9**steps), 1 / (1 - 0.999**steps)

    def update(parameter: Array, mean: Array, square: Array) -> Array:
        change = step_size * mean / (jnp.sqrt(square * correction) + 1e-8)
        return (1 - RATE * weight_decay) * parameter - change

    return jax.tree.map(update, parameters, means, squares), means, squares, steps


def training(workload: Workload, network: Model, inputs: list[Array]) -> Step:
    parameters, forward = network
    rows, outputs = len(inputs[0]), workload.regression_outputs
    targets = [
        normal(rows, outputs) if outputs else jnp.asarray(generator.integers(CLASSES, size=rows))
        for _ in range(BATCHES)
    ]

    def train(state: State, x: Array, y: Array) -> State:
        gradients = jax.grad(lambda parameters: loss(workload, forward(parameters, x), y))(state[0])
        return adam(state, gradients, weight_decay=0.01 if workload.name == "housing" else 0.0)

    compiled = jax.jit(train, donate_argnums=0)
    means, squares = (jax.tree.map(jnp.zeros_like, parameters) for _ in range(2))
    state = parameters, means, squares, jnp.zeros(())

    def run(batch: int) -> None:
        nonlocal state
        state = compiled(state, inputs[batch], targets[batch])

    return Step(run, lambda: [array.block_until_ready() for array in jax.tree.leaves(state)])


def inference(network: Model, inputs: list[Array]) -> Step:
    parameters, forward = network
    compiled = jax.jit(forward)
    output = inputs[0]

    def run(batch: int) -> None:
        nonlocal output
        output = compiled(parameters, inputs[batch])

    return Step(run, lambda: output.block_until_ready())


def build(workload: Workload) -> Step:
    jax.config.update("jax_enable_x64", workload.double)  # This sets the type of every new array.
    network = model(workload)
    inputs = [normal(*workload.input_shape) for _ in range(BATCHES)]
    return inference(network, inputs) if workload.name == "infer1" else training(workload, network, inputs)


def main() -> None:
    options = method.parser(__doc__).parse_intermixed_args()
    if options.threads and sys.platform == "linux":
        # JAX sizes its thread pool by the CPU affinity, when the first array is made.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])
    with jax.default_matmul_precision("highest"):
        method.main("jax", options, build)


if __name__ == "__main__":
    main()
