"""Proves .keras and .weights.h5 files, both ways, against Keras."""

import inspect
import json
import os
import warnings
import zipfile
from typing import Any

# Compiling takes far longer than running these models does.
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=0"
os.environ["KERAS_BACKEND"] = "jax"

import keras
import numpy as np
from keras import layers, losses, metrics, ops, optimizers
from keras.optimizers import schedules
from numpy.typing import NDArray

from . import keras_models as models
from .harness import InFolder, RefusedError, main, reel

Arrays = list[NDArray[Any]]


@keras.saving.register_keras_serializable("checks")
class Gate(keras.Layer):  # type: ignore[misc]
    def __init__(self, shift: float, **options: Any) -> None:
        super().__init__(**options)
        self.shift = shift

    def build(self, shape: tuple[int, ...]) -> None:
        self.gain = self.add_weight((shape[-1],))
        self.inner = layers.Dense(shape[-1])
        self.inner.build(shape)

    def call(self, x: Any) -> Any:
        return x * self.gain * ops.sigmoid(self.inner(x) + self.shift)


class TwoStages(keras.Model):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.first, self.second = layers.Dense(4), layers.Dense(2)

    def call(self, x: Any) -> Any:
        return self.second(ops.tanh(self.first(x)))


def quartic(y_true: Any, y_pred: Any) -> Any:
    return ops.mean((y_true - y_pred) ** 4, -1)


def inputs_for(model: keras.Model, batch: int = 4) -> Arrays:
    """Random numbers, or ids of which some are 0 and so masked."""
    random = np.random.default_rng(0)
    arrays = []
    for symbol in model.inputs:
        shape = (batch, *(size or 5 for size in symbol.shape[1:]))
        ids = np.arange(np.prod(shape)).reshape(shape) % 7
        arrays.append(
            (ids if "int" in symbol.dtype else random.normal(size=shape)).astype(symbol.dtype)
        )
    return arrays


def packed(model: keras.Model, side: str, arrays: Arrays) -> Any:
    """`arrays` in the structure of the model's "input" or "output"."""
    return (
        arrays[0] if len(arrays) == 1 else keras.tree.pack_sequence_as(getattr(model, side), arrays)
    )


def predict(model: keras.Model, x: Arrays) -> Arrays:
    if model.built and model.count_params() > 1e6:
        return [np.array(model(x[0]))]  # op by op, which compiles each shape only once
    return list(keras.tree.flatten(model.predict_on_batch(packed(model, "input", x))))


def train(model: keras.Model, x: Arrays, y: Arrays) -> float:
    logs = model.train_on_batch(
        packed(model, "input", x), packed(model, "output", y), return_dict=True
    )
    return float(logs["loss"])


def options_of(value: Any) -> Any:
    """An object's config, less what differs between equal objects."""
    if isinstance(value, (list, tuple)):
        return [options_of(item) for item in value]
    if isinstance(value, dict):
        ignored = ("shared_object_id", "build_config")
        return {key: options_of(item) for key, item in value.items() if key not in ignored}
    return value


def small_model() -> keras.Model:
    return keras.Sequential([keras.Input((3,)), layers.Dense(4, "tanh"), layers.Dense(2)])


class KerasCheck(InFolder):
    def setUp(self) -> None:
        super().setUp()
        keras.utils.set_random_seed(0)

    def ask_reel(self, command: str, x: Arrays, y: Arrays) -> dict[str, Arrays]:
        """What reel's side gave: "before", "loss", "after", and the "x" and "y" that it used."""
        data: dict[str, Any] = {f"x{i}": a for i, a in enumerate(x)} | {
            f"y{i}": a for i, a in enumerate(y)
        }
        np.savez(self.folder / "data.npz", **data)
        reel(command, self.folder)
        results = np.load(self.folder / "results.npz")
        grouped: dict[str, Arrays] = {}
        for name in sorted(results, key=lambda name: (len(name), name)):
            grouped.setdefault(name.rstrip("0123456789"), []).append(results[name])
        return grouped

    def load_result(self) -> keras.Model:
        keras.backend.clear_session(
            free_memory=False
        )  # numbers names afresh, as a new process does
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Skipping")  # Keras only warns of state that it drops
            return keras.saving.load_model(self.folder / "out.keras", {"quartic": quartic})

    def check_close(self, what: str, got: Any, expected: Any) -> None:
        self.assertEqual(len(got), len(expected), what)
        for i, (a, b) in enumerate(zip(got, expected, strict=True)):
            self.assertEqual(tuple(a.shape), tuple(b.shape), f"{what} {i}")
            a, b = np.array(a, float), np.array(b, float)
            atol = 1e-4 * np.abs(b).max(initial=1e-2)
            np.testing.assert_allclose(a, b, 0, atol, err_msg=f"{what} {i}")

    def round_trip(
        self, model: keras.Model, x: Arrays | None = None, steps: int = 1
    ) -> keras.Model:
        """After `steps` in Keras, reel's next one is Keras's, and so is the state that it saves."""
        x = x or inputs_for(model)
        y = []
        if model.compiled and steps > 0:
            y = [
                np.random.default_rng(1).uniform(size=p.shape).astype("float32")
                for p in predict(model, x)
            ]
            for _ in range(steps):
                train(model, x, y)
        model.save(self.folder / "in.keras")
        results = self.ask_reel("round_trip", x, y)
        self.check_close("prediction", results["before"], predict(model, x))
        if y:
            self.check_close("loss", results["loss"], [np.array(train(model, x, y))])
            self.check_close("prediction after a step", results["after"], predict(model, x))

        back = self.load_result()
        self.check_close("prediction of the saved model", predict(back, x), predict(model, x))
        self.assertEqual([w.trainable for w in back.weights], [w.trainable for w in model.weights])
        if y:
            self.assertEqual(int(back.optimizer.iterations), int(model.optimizer.iterations))
            self.check_close("optimizer state", back.optimizer.variables, model.optimizer.variables)
        return back


class Layers(KerasCheck):
    def check_layers(self, model: keras.Model, trains: bool = True) -> None:
        if trains:
            model.compile(optimizers.SGD(0.02, 0.9), ["mse"] * len(model.outputs))
        back = self.round_trip(model)
        for layer in model.layers:
            self.assertEqual(
                options_of(back.get_layer(layer.name).get_config()), options_of(layer.get_config())
            )

    def test_dense_and_normalization(self) -> None:
        self.check_layers(models.dense())

    def test_convolution_and_pooling(self) -> None:
        for rank in 1, 2, 3:
            with self.subTest(rank=rank):
                self.check_layers(models.spatial(rank))

    def test_noise(self) -> None:
        self.check_layers(models.noise(), trains=False)

    def test_merging(self) -> None:
        self.check_layers(models.merging())

    def test_recurrent(self) -> None:
        self.check_layers(models.recurrent())

    def test_encoder_decoder(self) -> None:
        self.check_layers(models.encoder_decoder())

    def test_attention(self) -> None:
        self.check_layers(models.attention())

    def test_masked_branches(self) -> None:
        self.check_layers(models.masked_branches())

    def test_ops(self) -> None:
        self.round_trip(models.operations())

    def test_ops_on_a_whole_batch(self) -> None:
        self.round_trip(models.whole_batch_operations())

    def test_nested_models_and_dicts(self) -> None:
        model = models.nested()
        model.compile(
            "adam", {"zeta": "mae", "alpha": "mse"}, {"zeta": 0.5, "alpha": 2}, {"zeta": ["mse"]}
        )
        self.assertEqual(self.round_trip(model).output_names, ["alpha", "zeta"])

    def test_layer_shared_between_models(self) -> None:
        """Keras saves this, though it cannot load it, so reel does not save it."""
        shared, x = layers.Dense(3), keras.Input((3,))
        inner = models.side_by_side((3,), [shared])
        keras.Model(x, shared(inner(x))).save(self.folder / "in.keras")
        with self.assertRaisesRegex(RefusedError, "out.keras: .* part of two models"):
            self.ask_reel("round_trip", inputs_for(inner), [])
        expected = shared(shared(inputs_for(inner)[0]))
        self.check_close(
            "prediction", [np.load(self.folder / "results.npz")["before0"]], [expected]
        )

    def test_other_dtypes(self) -> None:
        for dtype in "float16", "bfloat16":
            model = keras.Sequential([keras.Input((3,)), layers.Dense(2, dtype=dtype)])
            model.save(self.folder / "in.keras")
            self.ask_reel("round_trip", inputs_for(model), [])
            kernel = self.load_result().weights[0]
            self.assertEqual(kernel.dtype, dtype)
            self.check_close("kernel", [kernel], model.weights[:1])

    def test_own_layer_and_loss(self) -> None:
        model = keras.Sequential([keras.Input((3,)), Gate(0.25), layers.Dense(2)])
        model.compile("sgd", quartic)
        self.round_trip(model)

    def test_own_model(self) -> None:
        model, x = TwoStages(), inputs_for(small_model())
        expected = predict(model, x)
        model.save(self.folder / "in.keras")
        self.check_close("prediction", self.ask_reel("round_trip", x, [])["before"], expected)

    def test_refusals(self) -> None:
        refused = {
            "odd: a Python Lambda is refused": layers.Lambda(ops.tanh, name="odd"),
            "odd: .*mixed_float16": layers.Dense(1, dtype="mixed_float16", name="odd"),
            "odd: .*channels_first": layers.Conv1D(1, 1, data_format="channels_first", name="odd"),
            "odd: .*lora_rank": layers.Dense(1, lora_rank=1, name="odd"),
            "odd: .*RandomCrop": layers.RandomCrop(1, 1, name="odd"),
            "op Median is not supported": lambda x: ops.median(x, 1),
            "decimals is 2": lambda x: ops.round(x, 2),
        }
        for message, step in refused.items():
            models.side_by_side((2, 2, 2) if "Crop" in message else (2, 2), [step]).save(
                self.folder / "in.keras"
            )
            with self.subTest(message), self.assertRaisesRegex(RefusedError, message):
                reel("round_trip", self.folder)


class Applications(KerasCheck):
    def check_application(self, make: Any) -> None:
        model = make(weights=None, input_shape=(64, 64, 3), classes=10, classifier_activation=None)
        # With the initial statistics, activations vanish and any two models would agree. With
        # fitted ones, the network magnifies rounding a thousandfold unless its scales are damped.
        for layer in model.layers:
            if isinstance(layer, layers.BatchNormalization):
                layer.momentum = 0.0
                layer.gamma.assign(layer.gamma * 0.5)
                layer.beta.assign(layer.beta + 0.5)
        x = inputs_for(model)
        model(x[0], training=True)
        self.assertGreater(predict(model, x)[0].std(0).min(), 1e-2)
        self.round_trip(model, x)

    def test_resnet50(self) -> None:
        self.check_application(keras.applications.ResNet50)

    def test_mobilenet_v2(self) -> None:
        self.check_application(keras.applications.MobileNetV2)


class Compiling(KerasCheck):
    def test_optimizers(self) -> None:
        for optimizer in (
            optimizers.SGD(schedules.ExponentialDecay(0.1, 2, 0.5), 0.9, True, clipnorm=0.1),
            optimizers.RMSprop(schedules.InverseTimeDecay(0.1, 2, 0.5), 0.8, 0.5, centered=True),
            optimizers.Adam(schedules.PolynomialDecay(0.1, 5), amsgrad=True, use_ema=True),
            optimizers.AdamW(schedules.PiecewiseConstantDecay([1], [0.1, 0.02]), 0.1),
            optimizers.Adamax(schedules.CosineDecay(0.01, 5, warmup_target=0.1, warmup_steps=1)),
            optimizers.Nadam(schedules.CosineDecayRestarts(0.1, 3), global_clipnorm=0.1),
            optimizers.Adadelta(1.0, clipvalue=0.05),
            optimizers.Adagrad(0.1, gradient_accumulation_steps=3),
            optimizers.Adafactor(0.1),
            optimizers.Ftrl(0.1, l1_regularization_strength=0.01),
            optimizers.Lamb(0.1, weight_decay=0.1),
            optimizers.Lion(0.1),
        ):
            with self.subTest(optimizer.name):
                model = small_model()
                model.compile(optimizer, "mse")
                back = self.round_trip(model, steps=2)
                self.assertEqual(back.optimizer.get_config(), optimizer.get_config())

    def test_tversky_keeps_its_meaning(self) -> None:
        model = keras.Sequential([keras.Input((3,)), layers.Dense(2, "sigmoid")])
        model.compile("sgd", losses.Tversky(0.2, 0.8))
        self.assertEqual(self.round_trip(model).loss.get_config(), model.loss.get_config())

    def test_every_loss_and_metric(self) -> None:
        def one_of_each(module: Any, base: type) -> list[Any]:
            needed = {"num_classes": 2, "target_class_ids": [1], "fn": losses.Huber(2.0)}
            needed |= dict.fromkeys(["recall", "precision", "sensitivity", "specificity"], 0.5)
            made = []
            for _, kind in inspect.getmembers(module, inspect.isclass):
                if issubclass(kind, base) and kind is not base:
                    names = inspect.signature(kind.__init__).parameters.keys() & needed
                    made.append(kind(**{name: needed[name] for name in names}))
            return made

        all_losses = one_of_each(losses, losses.Loss)
        all_metrics = one_of_each(metrics, metrics.Metric)
        model = models.side_by_side((2,), [layers.Dense(2) for _ in all_losses])
        model.compile(
            "rmsprop",
            all_losses,
            metrics=[all_metrics, ["accuracy"]] + [[]] * (len(all_losses) - 2),
        )
        got = self.round_trip(model, steps=0).get_compile_config()
        for key in "loss", "metrics":
            self.assertEqual(options_of(got[key]), options_of(model.get_compile_config()[key]))


class BuiltInReel(KerasCheck):
    def test_keras_takes_the_next_step(self) -> None:
        for kind in "sequential", "branches", "repeats", "layer":
            with self.subTest(kind):
                results = self.ask_reel(kind, [], [])
                model, x = self.load_result(), results["x"]
                self.assertEqual(int(model.optimizer.iterations), 2)
                self.check_close("prediction", predict(model, x), results["before"])
                train(model, x, results["y"])
                self.check_close("prediction after a step", predict(model, x), results["after"])

    def test_layers_are_listed_in_keras_order(self) -> None:
        """Keras finds weights by that order, which depends on how it computes masks."""
        for seed in range(12):
            model = models.tangle(seed)
            config = keras.saving.serialize_keras_object(model)
            # A model built in C++ has no mask arguments to go by.
            for layer in config["config"]["layers"]:
                for call in layer["inbound_nodes"]:
                    call["kwargs"].pop("mask", None)
            model.save_weights(self.folder / "in.weights.h5")
            with zipfile.ZipFile(self.folder / "in.keras", "w") as archive:
                archive.writestr("metadata.json", json.dumps({"keras_version": keras.version()}))
                archive.writestr("config.json", json.dumps(config))
                archive.write(self.folder / "in.weights.h5", "model.weights.h5")
            self.ask_reel("round_trip", inputs_for(model), [])
            self.check_close(f"weight of model {seed}", self.load_result().weights, model.weights)

    def test_weights_files(self) -> None:
        model, other = models.masked_branches(), models.masked_branches()
        model.compile("adam", ["mse", "mse"], metrics=["mae", "mae"])
        x = inputs_for(model)
        train(model, x, [p + 1 for p in predict(model, x)])
        model.save_weights(self.folder / "in.weights.h5")
        self.check_close("prediction", self.ask_reel("weights", x, [])["before"], predict(model, x))
        other.load_weights(self.folder / "out.weights.h5")
        self.check_close("weights", other.weights, model.weights)


if __name__ == "__main__":
    main()
