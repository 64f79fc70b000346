#include <reel/autograd.hpp>
#include <reel/core/no_recording.hpp>
#include <thread>

#include "support/testing.hpp"

using namespace reel;
using testing::sample;

TEST_CASE("a gradient uses the value that was recorded, not one assigned later") {
  const Variable x(tensor(3.0));
  GradientTape tape;
  const Tensor y = square(x);
  x.assign(tensor(5.0));
  CHECK_SAME(tape.gradient(y, x), tensor(6.0));
}

TEST_CASE("trainable variables are watched unasked, and all else on request") {
  const Variable w(tensor(2.0));
  const Variable frozen(tensor(3.0), {.name = "frozen", .trainable = false});
  const Tensor x = tensor(5.0);
  GradientTape tape({.persistent = true});
  const Tensor before = w * frozen * x;
  CHECK(tape.watched_variables().size() == 1);
  CHECK_SAME(tape.gradient(before, w), tensor(15.0));
  CHECK_ERROR("non-trainable variable \"frozen\"", tape.gradient(before, frozen));
  CHECK_ERROR("never watched", tape.gradient(before, x));

  tape.watch(frozen);
  tape.watch(x);
  const Tensors gradients = tape.gradient(w * frozen * x, {frozen, x});
  CHECK_SAME(gradients[0], tensor(10.0));
  CHECK_SAME(gradients[1], tensor(6.0));
  CHECK_ERROR("only floats have gradients", tape.watch(tensor(1)));

  GradientTape manual({.watch_accessed_variables = false});
  CHECK_ERROR("never watched", manual.gradient(w * 2, w));
}

TEST_CASE("a read made before the tape is a constant") {
  const Variable w(tensor(3.0));
  const Tensor earlier = w;
  GradientTape tape;
  CHECK_SAME(tape.gradient(earlier * w, w), tensor(3.0));
}

TEST_CASE("an unused source is an error that names it, or zeros on request") {
  const Variable used(tensor(1.0));
  const Variable unused(ones({2, 3}, DType::float64), {.name = "spare"});
  GradientTape tape;
  const Tensor aside = unused * 2;
  const Tensor y = used * 4;
  CHECK_ERROR("source 1, the variable \"spare\" of shape [2, 3]", tape.gradient(y, {used, unused}));
  const Tensors gradients =
      tape.gradient(y, {used, unused}, {.unconnected_gradients = Unconnected::zero});
  CHECK_SAME(gradients[0], tensor(4.0));
  CHECK_SAME(gradients[1], zeros({2, 3}, DType::float64));
}

TEST_CASE("only a persistent tape answers twice, until it is reset") {
  const Variable x(tensor(3.0));
  GradientTape once;
  GradientTape often({.persistent = true});
  const Tensor y = x * x;
  CHECK_SAME(once.gradient(y, x), tensor(6.0));
  CHECK_ERROR("{.persistent = true}", once.gradient(y, x));
  for (int i = 0; i < 2; ++i) CHECK_SAME(often.gradient(y, x), tensor(6.0));

  once.reset();
  often.reset();
  CHECK_ERROR("does not depend", often.gradient(y, x));
  CHECK_SAME(once.gradient(x * 7, x), tensor(7.0));
}

TEST_CASE("several targets are summed, each weighted by its output gradient") {
  const Variable x(tensor<float>({1, 2}));
  GradientTape tape({.persistent = true});
  const Tensor a = x * x;
  const Tensor b = sum(a);
  CHECK_SAME(tape.gradient({a, b}, x), tensor<float>({4, 8}));
  CHECK_SAME(tape.gradient({a, b}, x, {.output_gradients = {tensor<float>({1, 0}), tensor(10.0)}}),
             tensor<float>({22, 40}));
  CHECK_ERROR("1 output gradients for 2", tape.gradient({a, b}, x, {.output_gradients = a}));
  CHECK_ERROR("shape [] for a target of shape [2]", tape.gradient(a, x, {.output_gradients = b}));
  CHECK_ERROR("the target is bool", tape.gradient(a > 0, x));
}

TEST_CASE("a source may be an intermediate result, the target itself, or listed twice") {
  const Variable x(tensor(2.0));
  GradientTape tape;
  const Tensor h = x * 3;
  const Tensor y = h * h;
  const Tensors gradients = tape.gradient(y, {h, y, x, x});
  CHECK_SAME(gradients[0], tensor(12.0));
  CHECK_SAME(gradients[1], tensor(1.0));
  CHECK_SAME(gradients[2], tensor(36.0));
  CHECK_SAME(gradients[3], tensor(36.0));
}

TEST_CASE("a gradient has its source's shape and dtype") {
  const Variable row(ones({3}, DType::float16));
  GradientTape tape;
  CHECK_SAME(tape.gradient(row * ones({4, 3}, DType::float64), row), full({3}, 4, DType::float16));
}

TEST_CASE("pausing, stop_gradient and NoRecording each make a constant") {
  const Variable x(tensor(3.0));
  GradientTape other;
  GradientTape tape;
  const Tensor while_paused = [&] {
    const auto pause = tape.stop_recording();
    {
      const auto nested = tape.stop_recording();
    }
    return x * 10;
  }();
  const Tensor while_hidden = [&] {
    const NoRecording no_recording;
    return x * 100;
  }();
  const Tensor y = x + while_paused + while_hidden + stop_gradient(x * 1000);
  CHECK_SAME(tape.gradient(y, x), tensor(1.0));
  CHECK_SAME(other.gradient(y, x), tensor(11.0));
}

TEST_CASE("using a tape inside NoRecording leaves it hidden") {
  const Variable x(tensor(3.0));
  GradientTape tape({.persistent = true});
  const Tensor y = x * 2;
  Tensor hidden;
  {
    const NoRecording no_recording;
    CHECK_SAME(tape.gradient(y, x), tensor(2.0));
    {
      const auto pause = tape.stop_recording();
    }
    hidden = x * 10;
  }
  CHECK_SAME(tape.gradient(y + hidden + x, x), tensor(3.0));
}

TEST_CASE("nested tapes give derivatives of any order") {
  const Variable x(tensor(2.0));
  GradientTape third;
  GradientTape second;
  GradientTape first;
  const Tensor slope = first.gradient(x * x * x * x, x);
  const Tensor curvature = second.gradient(slope, x);
  CHECK_SAME(slope, tensor(32.0));
  CHECK_SAME(curvature, tensor(48.0));
  CHECK_SAME(third.gradient(curvature, x), tensor(48.0));
}

TEST_CASE("a chain of a million additions differentiates and is destroyed in a loop") {
  const Tensor x = tensor(1.0, DType::float64);
  GradientTape tape({.persistent = true});
  tape.watch(x);
  Tensor y = x;
  for (int i = 0; i < 1'000'000; ++i) y = y + x;
  CHECK(tape.gradient(y, x).item<double>() == 1'000'001);
}

TEST_CASE("tapes on different threads are independent") {
  const Variable w(tensor(2.0));
  GradientTape on_main;
  constexpr int thread_count = 4;
  Tensor results[thread_count];
  float totals[thread_count] = {};
  std::vector<std::thread> threads(thread_count);
  for (int t = 0; t < thread_count; ++t) {
    threads[t] = std::thread([&, t] {
      for (int step = 0; step < 200; ++step) {
        GradientTape tape;
        results[t] = w * w * t;
        totals[t] += tape.gradient(results[t], w).item<float>();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (int t = 0; t < thread_count; ++t) CHECK(totals[t] == 800 * t);
  CHECK(on_main.graph().ops.empty());

  const Tensor y = w * 3;
  std::thread([&] { CHECK_ERROR("thread that made it", on_main.gradient(y, w)); }).join();
  CHECK_SAME(on_main.gradient(y, w), tensor(3.0));
}

TEST_CASE("temporaries that are overwritten in place never corrupt what was saved") {
  const Tensor x = sample({4096}, 1);
  const Tensor seed = sample({4096}, 2);
  const Tensor seed_copy = seed * 1;
  // A named tensor is never overwritten, so the second form is the reference.
  const auto with_temporaries = [&] { return sin(exp(tanh(x * 2) + 1) * (x - 1)) / (x * x + 1); };
  const auto with_names = [&] {
    const Tensor a = x * 2, b = tanh(a), c = b + 1, d = exp(c), e = x - 1, f = d * e, g = sin(f);
    const Tensor h = x * x, i = h + 1;
    return g / i;
  };
  GradientTape tape({.persistent = true});
  tape.watch(x);
  const Tensor y = with_temporaries();
  const Tensor expected = tape.gradient(with_names(), x, {.output_gradients = seed});
  for (int i = 0; i < 2; ++i)
    CHECK_CLOSE(tape.gradient(y, x, {.output_gradients = seed}), expected, 1e-6);
  CHECK_SAME(x, sample({4096}, 1));
  CHECK_SAME(seed, seed_copy);
}

TEST_CASE("the graph lists each op with its connections and shapes") {
  using Origin = TapeGraph::Origin;
  const Variable w(ones({3}), {.name = "w"});
  const Tensor x = ones({2, 3});
  GradientTape tape;
  tape.watch(x);
  const Tensor y = sum(x * w + 1);
  const TapeGraph graph = tape.graph();
  REQUIRE(graph.ops.size() == 3);
  CHECK(graph.ops[0].name == "multiply");
  CHECK(graph.ops[2].name == "sum");
  CHECK(graph.values[graph.ops[0].inputs[0]].origin == Origin::watched);
  CHECK(graph.values[graph.ops[0].inputs[1]].variable.name() == "w");
  CHECK(graph.ops[1].inputs[0] == graph.ops[0].outputs[0]);
  CHECK(graph.values[graph.ops[1].inputs[1]].origin == Origin::constant);
  const TapeGraph::Value& total = graph.values[graph.ops[2].inputs[0]];
  CHECK(total.origin == Origin::op);
  CHECK(total.op == 1);
  CHECK(total.spec == x.spec());
}

TEST_CASE("each source's gradient is announced as soon as it is final") {
  const Variable early(tensor(2.0)), late(tensor(3.0)), shared(tensor(5.0)), unused(tensor(0.0));
  std::string events;
  GradientTape tape;
  const Tensor h = shared * 1 * early;
  const Tensor marked = custom_gradient(h, h, [&](const Tensor& g) {
    events += "| ";
    return g;
  });
  const Tensor y = marked * late * shared;
  const auto note = [&](size_t source, const Tensor& gradient) {
    events += std::to_string(source) + "=" + std::to_string(gradient.item<int32_t>()) + " ";
  };
  const Tensors gradients =
      tape.gradient(y, {early, late, shared, unused},
                    {.unconnected_gradients = Unconnected::zero, .on_gradient = note});
  CHECK(events == "3=0 1=50 | 0=75 2=60 ");
  CHECK_SAME(gradients[2], tensor(60.0));
}

TEST_CASE("dropout's gradient follows its draws when the result is then transposed") {
  random::seed(1);
  const Variable x(ones({5, 7}));
  GradientTape tape;
  const Tensor dropped = random::dropout(x, 0.5);
  const Tensor weights = testing::sample({7, 5}, 1);
  CHECK_CLOSE(tape.gradient(transpose(dropped), x, {.output_gradients = weights}),
              dropped * transpose(weights));
}
