"""Keras models that between them use every layer and op that reel has."""

import random
from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
from keras import constraints, initializers, ops, regularizers
from keras import layers as kl

Symbol = Any
Step = Callable[[Symbol], Symbol]


def side_by_side(shape: tuple[int | None, ...], steps: Sequence[Step]) -> keras.Model:
    """One input, and the outputs of each step on it."""
    x = keras.Input(shape)
    return keras.Model(x, keras.tree.flatten([step(x) for step in steps]))


def dense() -> keras.Model:
    penalized = kl.Dense(
        3,
        "gelu",
        kernel_initializer=initializers.VarianceScaling(2.0, "fan_out", seed=3),
        bias_initializer=initializers.Constant(0.1),
        kernel_regularizer=regularizers.L1L2(0.01, 0.02),
        activity_regularizer=regularizers.L2(0.01),
        kernel_constraint=constraints.MaxNorm(0.5),
        bias_constraint=constraints.NonNeg(),
    )
    adapted = kl.Normalization()
    adapted.adapt(np.random.default_rng(0).normal(2, 3, (9, 5, 4)))
    steps = [
        penalized,
        kl.Dense(2, use_bias=False, trainable=False),
        kl.EinsumDense("abc,cd->abd", (None, 3), "relu", "d"),
        keras.Sequential([kl.Dense(2), kl.ActivityRegularization(0.1, 0.2)]),
        *(kl.Activation("mish"), kl.ELU(0.5), kl.LeakyReLU(0.1), kl.ReLU(1.0, 0.1, 0.2)),
        *(kl.PReLU(), kl.PReLU(shared_axes=[1]), kl.Softmax(), kl.Softmax(1), kl.Identity()),
        *(kl.BatchNormalization(momentum=0.5), kl.BatchNormalization(1, trainable=False)),
        *(kl.LayerNormalization((1, 2)), kl.GroupNormalization(2), kl.RMSNormalization()),
        *(
            kl.UnitNormalization(),
            adapted,
            kl.Normalization(mean=[1, 2, 3, 4], variance=[2, 2, 1, 3]),
        ),
        *(kl.Rescaling(0.5, -1.0), kl.Rescaling([1, 2, 3, 4]), kl.Permute((2, 1))),
        *(kl.Reshape((-1, 2)), keras.Sequential([kl.Flatten(), kl.RepeatVector(2)])),
    ]
    return side_by_side((5, 4), steps)


def spatial(rank: int) -> keras.Model:
    def layer(name: str, *arguments: Any, **options: Any) -> Step:
        made: Step = getattr(kl, name.replace("#", f"{rank}D"))(*arguments, **options)
        return made

    steps = [
        layer("Conv#", 4, 3, strides=2, padding="same", groups=2, activation="relu"),
        layer("Conv#", 2, 2, dilation_rate=2, padding="causal" if rank == 1 else "valid"),
        layer("Conv#Transpose", 2, 2, strides=2),
        layer("MaxPooling#", 3, 2, "same"),
        layer("AveragePooling#", 2),
        layer("GlobalMaxPooling#", keepdims=True),
        layer("GlobalAveragePooling#"),
        layer("ZeroPadding#", (1, 2) if rank == 1 else ((1, 2),) * rank),
        layer("Cropping#", (0, 2) if rank == 1 else ((0, 2),) * rank),
        layer("UpSampling#", 2),
    ]
    if rank < 3:
        steps += [layer("DepthwiseConv#", 2, depth_multiplier=2), layer("SeparableConv#", 3, 2)]
    if rank == 2:
        steps.append(kl.UpSampling2D((2, 3), interpolation="bilinear"))
    return side_by_side((5,) * rank + (2,), steps)


def noise() -> keras.Model:
    steps = [
        *(kl.Dropout(0.1), kl.Dropout(0.2, (None, 1, 2), seed=4), kl.AlphaDropout(0.1)),
        *(kl.GaussianDropout(0.1), kl.GaussianNoise(0.1), kl.SpatialDropout1D(0.1)),
        lambda x: kl.SpatialDropout2D(0.1)(x[:, None]),
        lambda x: kl.SpatialDropout3D(0.1)(x[:, None, None]),
        kl.LSTM(2, dropout=0.1, recurrent_dropout=0.2),
    ]
    return side_by_side((3, 2), steps)


def merging() -> keras.Model:
    a, b = keras.Input((3, 4), name="a"), keras.Input((3, 4), name="b")
    pair = [kl.Dense(4)(a), kl.Dense(4)(b)]
    kinds = [
        kl.Add(),
        kl.Average(),
        kl.Concatenate(1),
        kl.Dot((2, 2), normalize=True),
        kl.Maximum(),
    ]
    kinds += [kl.Minimum(), kl.Multiply(), kl.Subtract()]
    return keras.Model([a, b], [kind(pair) for kind in kinds])


def recurrent() -> keras.Model:
    words = keras.Input((None,), dtype="int32")
    x = kl.Embedding(7, 3, mask_zero=True)(words)
    sequence, *state = kl.LSTM(3, return_sequences=True, return_state=True)(x)
    outputs = [
        sequence,
        kl.SimpleRNN(2, go_backwards=True)(x),
        kl.GRU(2, reset_after=False, unroll=False)(sequence),
        kl.LSTM(3)(kl.Embedding(7, 2)(words), initial_state=state),
        kl.Bidirectional(kl.GRU(2, return_sequences=True), "sum")(x),
        kl.TimeDistributed(keras.Sequential([kl.Dense(2), kl.Dense(2)]))(x),
        kl.GlobalAveragePooling1D()(kl.Add()([x, sequence])),
        kl.GlobalAveragePooling1D()(kl.Masking()(ops.cast(words, "float32")[..., None])),
    ]
    return keras.Model(words, outputs)


def encoder_decoder() -> keras.Model:
    source, target = keras.Input((5,), dtype="int32"), keras.Input((5,), dtype="int32")
    embed = kl.Embedding(7, 3, mask_zero=True)
    state = kl.GRU(3)(embed(source))
    decoded = kl.GRU(3, return_sequences=True)(embed(target), initial_state=state)
    both_ways = kl.Bidirectional(kl.GRU(3))(embed(target), initial_state=[state, state])
    return keras.Model([source, target], [kl.Dense(2)(decoded), both_ways])


def attention() -> keras.Model:
    words, other = keras.Input((5,), dtype="int32"), keras.Input((3, 4))
    # Keras's MultiHeadAttention deletes the masks of its inputs, so it gets one of its own.
    x, z = (kl.Embedding(7, 4, mask_zero=True)(words) for _ in range(2))
    allowed = ops.matmul(other, ops.transpose(other, (0, 2, 1))) > 0
    attended, scores = kl.MultiHeadAttention(2, 3, 2)(other, z, return_attention_scores=True)
    outputs = [
        attended,
        ops.sum(scores, 1),
        kl.MultiHeadAttention(1, 2, output_shape=5)(other, other, attention_mask=allowed),
        kl.MultiHeadAttention(2, 2, use_gate=True)(other, value=other, use_causal_mask=True),
        kl.Attention(use_scale=True, score_mode="concat")([other, x]),
        kl.AdditiveAttention()([other, x, x]),
        kl.GlobalAveragePooling1D()(kl.Attention()([x, other])),
    ]
    return keras.Model([words, other], keras.tree.flatten(outputs))


def masked_branches() -> keras.Model:
    """keras_files.cpp builds the same."""
    words, numbers = keras.Input((5,), dtype="int32"), keras.Input((5, 3))
    masked = kl.Dense(3)(kl.Embedding(7, 3, mask_zero=True)(words))
    joined = kl.Concatenate()([kl.Dense(3)(masked), kl.Dense(3)(numbers)])
    shared = kl.Dense(6)
    outputs = [kl.GRU(2)(shared(joined)), ops.mean(ops.tanh(shared(joined)) * 2, 1)]
    return keras.Model([words, numbers], outputs)


def tangle(seed: int) -> keras.Model:
    """A random graph of layers that make, pass on, join, read and drop masks."""
    choice = random.Random(seed).choice
    words, numbers = keras.Input((4,), dtype="int32"), keras.Input((4, 2))
    shared = kl.Dense(2)
    steps: list[Callable[[Symbol, Symbol], Symbol]] = [
        lambda a, _: kl.Dense(2)(a),
        lambda a, _: kl.Masking()(a),
        lambda a, _: kl.Conv1D(2, 1)(a),
        lambda a, _: kl.SimpleRNN(2, return_sequences=True)(a),
        lambda a, _: kl.BatchNormalization()(a),
        lambda a, _: keras.Sequential([kl.Dense(2)])(a),
        lambda a, _: shared(a),
        lambda a, b: kl.Dense(2)(kl.Concatenate()([a, b])),
        lambda a, b: kl.Add()([a, b]),
        lambda a, b: kl.Attention()([a, b]),
        lambda a, b: kl.MultiHeadAttention(1, 2)(a, b),
    ]
    made = [kl.Embedding(7, 2, mask_zero=True)(words), kl.Dense(2)(numbers)]
    for _ in range(10):
        made.append(choice(steps)(choice(made), choice(made)))
    return keras.Model([words, numbers], made)


def nested() -> keras.Model:
    """A model used twice, a frozen one with a thawed layer, and dicts for inputs and outputs."""
    x = keras.Input((3,))
    tower = keras.Model(x, [kl.Dense(3, "tanh")(x), kl.Dense(3)(x)])
    base = keras.Sequential([kl.Dense(3), kl.BatchNormalization(), kl.Dense(3)], name="base")
    left, right = keras.Input((3,), name="left"), keras.Input((3,), name="right")
    outputs = {"zeta": base(tower(left)[0]), "alpha": tower(right)[1]}
    base.trainable = False
    base.layers[-1].trainable = True
    return keras.Model({"right": right, "left": left}, outputs)


UNARY = """abs absolute arcsinh arctan ceil celu cos cosh elu erf erfc exp exp2 expm1 floor gelu
    hard_sigmoid hard_silu isfinite isinf isnan leaky_relu log_sigmoid log_softmax logical_not
    negative normalize ones_like relu relu6 round selu sigmoid sign silu sin sinh softmax softplus
    softsign sort argsort square stop_gradient tanh tril triu trunc zeros_like layer_normalization
    rms_normalization"""
FRACTIONAL = "arccos arcsin arctanh erfinv log log10 log1p log2 reciprocal rsqrt sqrt tan"
BINARY = """add arctan2 divide divide_no_nan equal floor_divide greater greater_equal less
    less_equal logaddexp logical_and logical_or logical_xor maximum minimum mod multiply not_equal
    power subtract true_divide matmul"""
REDUCING = (
    "all amax amin any argmax argmin cumprod cumsum flip logsumexp max mean min prod std sum var"
)


def operations() -> keras.Model:
    x = keras.Input((4, 4))
    part = ops.sigmoid(x)
    ids = ops.argmax(x, -1)
    image, kernel = ops.expand_dims(x, -1), np.arange(8, dtype="float32").reshape(2, 2, 1, 2)
    outputs = [
        [getattr(ops, name)(x) for name in UNARY.split()],
        [getattr(ops, name)(part) for name in FRACTIONAL.split()],
        [getattr(ops, name)(part, x) for name in BINARY.split()],
        [getattr(ops, name)(x, axis=1) for name in REDUCING.split()],
        [ops.arccosh(1 + part), 2 - x / 3, -(x**2), (x > 0) & ~(x > 1), ids * 2, ids + 0.5],
        [x[:, 0], x[..., 1:3, None], x[:, ::-2, -1], x * np.arange(4, dtype="float32")],
        [ops.where(x > 0, x, -1), ops.clip(x, -0.5, np.inf), ops.cast(x, "int32")],
        [ops.concatenate([x, part], 1), ops.stack([x, part], 1), ops.unstack(x, axis=1)],
        [ops.split(x, 2, 1), ops.split(x, [1], 2), ops.top_k(x, 2), ops.moments(x, [1, 2])],
        [ops.reshape(x, (-1, 16)), ops.transpose(x, (0, 2, 1)), ops.swapaxes(x, 1, 2)],
        [ops.moveaxis(x, 1, 2), ops.squeeze(image, -1), ops.tile(x, (1, 2, 1)), ops.roll(x, 1, 2)],
        [ops.repeat(x, 2, 1), ops.pad(x, [[0, 0], [1, 2], [0, 1]], constant_values=3)],
        [ops.take(x, [0, 2], 1), ops.take_along_axis(x, ids[..., None], 2), ops.one_hot(ids, 4)],
        [ops.einsum("bij,bkj->bik", x, part), ops.tensordot(x, kernel.reshape(4, 2), 1)],
        [ops.diagonal(x, 1, 1, 2), ops.trace(x, 0, 1, 2), ops.full_like(x, 2)],
        [ops.conv(image, kernel), ops.depthwise_conv(image, kernel, 2, "same")],
        [ops.max_pool(image, 2, 2)],
        [ops.average_pool(image, 2, 1), ops.dot_product_attention(image, image, image)],
        [ops.batch_normalization(x, kernel.ravel()[:4], kernel.ravel()[4:], -1)],
    ]
    return keras.Model(x, keras.tree.flatten(outputs))


def whole_batch_operations() -> keras.Model:
    """Ops that need to know the batch size, or that do not keep its axis first."""
    x = keras.Input(batch_shape=(4, 4))
    rows = np.array([[2], [0], [3], [1]], "int32")
    outputs = [
        *(ops.broadcast_to(x[:, :1], (4, 3)), ops.diag(x), ops.outer(x[0], x[1])),
        *(ops.scatter(rows, x, (4, 4)), ops.scatter_update(x, rows[:1], x[:1, :])),
        *(ops.slice(x, (0, 1), (4, 2)), ops.slice_update(x, (1, 1), x[:2, :2])),
        x / ops.norm(x),
        ops.segment_sum(x, rows[:, 0] // 2, 4),
    ]
    return keras.Model(x, outputs)
