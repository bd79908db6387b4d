"""The workloads' models in JAX: each is its parameters and a pure function of them."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from method import CLASSES, Workload

Affine = tuple[Array, Array]
Model = tuple[Any, Callable[[Any, Array], Array]]

generator = np.random.default_rng(0)


def model(workload: Workload) -> Model:
    name = workload.name
    if workload.widths:
        return [dense(inputs, outputs) for inputs, outputs in pairwise(workload.widths)], mlp
    if name == "housing":
        return [dense(8, 128), gain(128), dense(128, 64), dense(64, 1)], housing
    if name == "cnn":
        return [kernel(1, 16), kernel(16, 32), dense(1568, CLASSES)], cnn
    if name == "encoder":
        layers = [
            [dense(128, 384), dense(128, 128), gain(128), dense(128, 512), dense(512, 128), gain(128)]
            for _ in range(2)
        ]
        return (layers, dense(128, CLASSES)), encoder
    return [dense(32, 512), dense(128, 512), dense(128, CLASSES)], lstm


def normal(*shape: int, std: float = 1.0) -> Array:
    return jnp.asarray(generator.normal(0, std, shape))


def dense(inputs: int, outputs: int) -> Affine:
    return normal(inputs, outputs, std=inputs**-0.5), jnp.zeros(outputs)


def kernel(inputs: int, outputs: int) -> Affine:
    return normal(3, 3, inputs, outputs, std=(9 * inputs) ** -0.5), jnp.zeros(outputs)


def gain(features: int) -> Affine:
    return jnp.ones(features), jnp.zeros(features)


def linear(parameters: Affine, x: Array) -> Array:
    weight, bias = parameters
    return x @ weight + bias


def norm(parameters: Affine, x: Array, axis: int) -> Array:
    weight, bias = parameters
    mean, variance = x.mean(axis, keepdims=True), x.var(axis, keepdims=True)
    return (x - mean) * jax.lax.rsqrt(variance + 1e-5) * weight + bias


def mlp(parameters: list[Affine], x: Array) -> Array:
    for layer in parameters[:-1]:
        x = jax.nn.relu(linear(layer, x))
    return linear(parameters[-1], x)


def housing(parameters: list[Affine], x: Array) -> Array:
    first, batch_norm, *rest = parameters
    return mlp(rest, jax.nn.relu(norm(batch_norm, linear(first, x), 0)))


def cnn(parameters: list[Affine], x: Array) -> Array:
    *convolutions, head = parameters
    channels_last = ("NHWC", "HWIO", "NHWC")
    x = x.transpose(0, 2, 3, 1)
    for weight, bias in convolutions:
        x = jax.lax.conv_general_dilated(x, weight, (1, 1), "SAME", dimension_numbers=channels_last)
        batch, side, _, channels = x.shape
        x = jax.nn.relu(x + bias).reshape(batch, side // 2, 2, side // 2, 2, channels).max((2, 4))
    return linear(head, x.reshape(len(x), -1))


def encoder(parameters: tuple[list[list[Affine]], Affine], x: Array) -> Array:
    layers, head = parameters
    for qkv, out, norm1, up, down, norm2 in layers:
        q, k, v = (part.reshape(16, 64, 4, 32) for part in jnp.split(linear(qkv, x), 3, -1))
        mixed = jax.nn.dot_product_attention(q, k, v).reshape(x.shape)
        x = norm(norm1, x + linear(out, mixed), -1)
        x = norm(norm2, x + linear(down, jax.nn.gelu(linear(up, x), approximate=False)), -1)
    return linear(head, x.mean(1))


def lstm(parameters: list[Affine], x: Array) -> Array:
    from_input, from_hidden, head = parameters

    def advance(state: tuple[Array, Array], projected: Array) -> tuple[tuple[Array, Array], None]:
        hidden, cell = state
        admit, forget, candidate, emit = jnp.split(projected + linear(from_hidden, hidden), 4, -1)
        cell = jax.nn.sigmoid(forget) * cell + jax.nn.sigmoid(admit) * jnp.tanh(candidate)
        return (jax.nn.sigmoid(emit) * jnp.tanh(cell), cell), None

    zeros = jnp.zeros((len(x), 128))
    (hidden, _), _ = jax.lax.scan(advance, (zeros, zeros), linear(from_input, x.transpose(1, 0, 2)))
    return linear(head, hidden)
