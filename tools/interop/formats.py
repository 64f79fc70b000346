"""Proves each data format, both ways, against NumPy, safetensors, csv and TensorBoard."""

import csv
import io
import json
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator as Legacy
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.scalar.summary_v2 import scalar_pb
from tensorboard.summary.writer.event_file_writer import EventFileWriter
from tensorboard.util.tensor_util import make_ndarray

from .harness import InFolder, RefusedError, main, reel

Arrays = dict[str, NDArray[Any]]

WIDENED = {"int8": "int32", "int16": "int32", "uint16": "int32"}
WIDENED |= {"uint32": "int64", "uint64": "int64"}
DTYPES = ["bool", "uint8", "int32", "int64", "float16", "bfloat16", "float32", "float64", *WIDENED]


def assorted() -> Arrays:
    values = np.random.default_rng(0).normal(size=(2, 3, 4)) * 40
    arrays = {name: (abs(values) if name[0] == "u" else values).astype(name) for name in DTYPES}
    return arrays | {
        "bool": values > 0,
        "scalar": np.array(2.5),
        "empty": np.zeros((0, 3), np.float32),
        "dense/größe": np.arange(5),
    }


class ArrayFiles(InFolder):
    def check_converts(self, source: Path, arrays: Arrays) -> None:
        """reel reads `source` as `arrays`, and what it then writes reads as they do."""
        out = self.folder / "out"
        values = json.loads(reel("convert", source, out))
        self.assertEqual(values, {k: v.astype(float).ravel().tolist() for k, v in arrays.items()})
        for written in (
            safetensors.numpy.load_file(f"{out}.safetensors"),
            dict(np.load(f"{out}.npz")),
            dict(np.load(f"{out}.compressed.npz")),
            {name: np.load(f"{out}{i}.npy") for i, name in enumerate(values)},
        ):
            self.assertEqual(written.keys(), arrays.keys())
            for name, array in arrays.items():
                got = written[name]
                got = got.view(ml_dtypes.bfloat16) if got.dtype == "V2" else got
                expected = array.astype(WIDENED.get(array.dtype.name, array.dtype.name))
                np.testing.assert_array_equal(got, expected, name, strict=True)

    def test_safetensors(self) -> None:
        path, metadata = self.folder / "in.safetensors", {"note": 'a "quoted"\nü'}
        safetensors.numpy.save_file(assorted(), path, metadata)
        self.check_converts(path, assorted())
        with safetensors.safe_open(self.folder / "out.safetensors", "numpy") as written:
            self.assertEqual(written.metadata(), metadata)

    def test_npz(self) -> None:
        contents: list[dict[str, Any]] = [assorted(), {}]
        for save in np.savez, np.savez_compressed:
            for arrays in contents:
                save(self.folder / "in.npz", **arrays)
                self.check_converts(self.folder / "in.npz", arrays)

    def test_npy_in_every_order_and_version(self) -> None:
        path = self.folder / "in.npy"
        for array in assorted().values():
            forms = [array, np.array(array, order="F")]
            if array.dtype != ml_dtypes.bfloat16:
                forms.append(array.astype(array.dtype.newbyteorder(">")))
            for form, version in zip(forms, [(1, 0), (2, 0), (3, 0)], strict=False):
                with path.open("wb") as file:
                    np.lib.format.write_array(file, form, version)
                self.check_converts(path, {"array": array})

    def test_objects_are_refused(self) -> None:
        np.save(self.folder / "in.npy", np.array([{}], object))
        with self.assertRaisesRegex(RefusedError, "Python objects"):
            reel("convert", self.folder / "in.npy", self.folder / "out")

    def test_csv(self) -> None:
        rows = [[0.1, 'say "a, b"'], [-1e-300, "two\nlines; ü"], [np.pi, "plain"]]
        for dialect in "excel", "excel-tab", "unix":
            with (self.folder / "in.csv").open("w", newline="", encoding="utf-8-sig") as file:
                csv.writer(file, dialect).writerows([["x", "some, text"], *rows])
            reel("table", self.folder / "in.csv", self.folder / "out.csv")
            with (self.folder / "out.csv").open(newline="", encoding="utf-8") as file:
                got = [[float(row["x"]), row["some, text"]] for row in csv.DictReader(file)]
            self.assertEqual(got, rows)


class EventFiles(InFolder):
    def setUp(self) -> None:
        super().setUp()
        random = np.random.default_rng(1)
        self.values = random.normal(size=1000)
        self.pixels = random.integers(256, size=(3, 5, 6, 4), dtype=np.uint8)
        np.savez(self.folder / "data.npz", values=self.values, pixels=self.pixels)
        reel("log", self.folder, self.folder / "data.npz")
        self.logged = EventAccumulator(str(self.folder / "run")).Reload()

    def shown(self, plugin: str, tag: str) -> list[NDArray[Any]]:
        """What TensorBoard hands to one of its tabs."""
        self.assertIn(tag, self.logged.PluginTagToContent(plugin))
        return [make_ndarray(event.tensor_proto) for event in self.logged.Tensors(tag)]

    def test_scalars(self) -> None:
        self.assertEqual(self.logged.file_version, 2)
        np.testing.assert_array_equal(self.shown("scalars", "train/größe__m_"), [0.5, np.nan, 2.5])
        self.assertEqual([e.step for e in self.logged.Tensors("train/größe__m_")], [0, 1, 2])

    def test_histogram(self) -> None:
        tag = "weights/train/weights/kernel"
        counts, edges = np.histogram(self.values, 7)
        expected = np.stack([edges[:-1], edges[1:], counts], 1)
        np.testing.assert_allclose(self.shown("histograms", tag)[0], expected, 1e-6)
        raw = Legacy(str(self.folder / "run")).Reload().Histograms(tag)[0].histogram_value
        sums = [1000, self.values.sum(), np.square(self.values).sum()]
        np.testing.assert_allclose([raw.num, raw.sum, raw.sum_squares], sums)

    def test_images(self) -> None:
        for channels in range(1, 5):
            width, height, *files = self.shown("images", f"pictures{channels}")[0]
            self.assertEqual((width, height), (b"6", b"5"))
            got = [np.atleast_3d(np.array(Image.open(io.BytesIO(file)))) for file in files]
            np.testing.assert_array_equal(got, self.pixels[:2, ..., :channels])

    def test_text(self) -> None:
        self.assertEqual(self.shown("text", "train/note")[0].item().decode(), "**naïve** \ufffd")

    def test_graphs(self) -> None:
        def nodes(run: str) -> list[tuple[str, str, list[str], list[list[int]]]]:
            return [
                (
                    node.name,
                    node.op,
                    list(node.input),
                    [[d.size for d in s.dim] for s in node.attr["_output_shapes"].list.shape],
                )
                for node in EventAccumulator(str(self.folder / run)).Reload().Graph().node
            ]

        layers = [
            ("x", "Placeholder", [], [[-1, 3]]),
            ("dense", "Dense", ["x"], [[-1, 5]]),
            ("dense_1", "Dense", ["dense"], [[-1, 2]]),
        ]
        self.assertEqual(nodes("run"), layers)
        ops = [
            ("v", "Variable", [], [[4]]),
            ("split", "split", ["v"], [[2], [2]]),
            ("add", "add", ["split", "split:1"], [[2]]),
            ("add_1", "add", ["add", "split:1"], [[2]]),
        ]
        self.assertEqual(nodes("tape"), ops)

    def test_reading_what_tensorboard_wrote(self) -> None:
        writer = EventFileWriter(str(self.folder / "python"))
        simple = Summary(value=[Summary.Value(tag="x", simple_value=1.5)])
        for step, summary in enumerate([simple, scalar_pb("y", 7), scalar_pb("x", -2.25)]):
            writer.add_event(Event(wall_time=100 + step, step=step, summary=summary))
        writer.close()
        events = [[0, 1.5, 100], [2, -2.25, 102]]
        whole = json.loads(reel("scalars", self.folder / "python", "x"))
        self.assertEqual(whole, {"events": events, "damage": ""})

        (path,) = (self.folder / "python").iterdir()
        path.write_bytes(path.read_bytes()[:-1])
        cut = json.loads(reel("scalars", path, "x"))
        self.assertEqual(cut["events"], events[:1])
        self.assertIn("cut off", cut["damage"])


if __name__ == "__main__":
    main()
