// Runs the reel command and the CSV sample as a user would, in a folder of their own.
#include <sys/wait.h>

#include <reel/internal/atomic_file.hpp>
#include <reel/internal/reader.hpp>
#include <reel/reel.hpp>
#include <support/testing.hpp>

using namespace reel;
using namespace reel::testing;
using Names = std::vector<std::string>;

namespace {

struct Shell {
  Shell() {
    const Names species{"ash", "elm", "oak"};
    for (const int id : y.to_vector<int>()) kinds.push_back(species[id]);
    io::save_csv(folder / "trees.csv", {{"kind", kinds}, {"size", x}});
    io::save_npz(folder / "trees.npz", {{"x", x}, {"y", y}});
    model.compile({.optimizer = optimizers::Adam({.learning_rate = 0.1}),
                   .loss = "sparse_categorical_crossentropy",
                   .metrics = {"accuracy"}});
    model.save(folder / "m.safetensors");
  }

  /// What `program` prints, once it has ended with `status`.
  std::string run(const std::string& arguments, int status = 0,
                  const char* program = REEL_COMMAND) const {
    const std::string line =
        fmt::format("cd '{}' && '{}' {} >printed 2>&1", folder.path().string(), program, arguments);
    const int ended = std::system(line.c_str());
    std::string printed = io::open(folder / "printed")->read_rest();
    CHECK_MESSAGE((WIFEXITED(ended) && WEXITSTATUS(ended) == status), arguments, ": ", printed);
    return printed;
  }

  void check_prints(const std::string& arguments, const char* words, int status = 0,
                    const char* program = REEL_COMMAND) const {
    const std::string printed = run(arguments, status, program);
    CHECK_MESSAGE(printed.find(words) != std::string::npos, "got: ", printed);
  }

  TemporaryFolder folder;
  Tensor y = arange(60) % 3;
  Tensor x = 4 * one_hot(y, 3) + 0.3 * sample({60, 3}, 1);
  Names kinds;
  Model model = Sequential{Input({3}), layers::Dense(3, {.activation = "softmax", .name = "p"})};
};

}  // namespace

TEST_CASE_FIXTURE(Shell, "a model is fitted, evaluated and run on a table") {
  check_prints("summary m.safetensors", "Input input_layer: float32 [-1, 3]");
  check_prints("fit m.safetensors trees.csv --y kind --epochs 20 --validation-split 0.2",
               "saved m.trained.safetensors");
  CHECK(load_model(folder / "m.safetensors").optimizer().iterations() == 0);
  CHECK(load_model(folder / "m.trained.safetensors").optimizer().iterations() == 40);
  const auto run_folder = std::filesystem::directory_iterator(folder / "logs")->path();
  CHECK(summary::read_scalars(run_folder / "validation", "epoch_loss").events.size() == 20);

  check_prints("evaluate m.trained.safetensors trees.csv --y kind", "accuracy 1\n");
  check_prints("evaluate m.trained.safetensors trees.npz", "accuracy 1\n");
  const std::string printed =
      run("predict m.trained.safetensors trees.csv --ignore kind --classes ash,elm,oak");
  CHECK(io::load_csv(io::Source::memory(printed)).texts("class") == kinds);
}

TEST_CASE_FIXTURE(Shell, "predictions are the model's, in every format") {
  io::save_safetensors(folder / "other.safetensors", {{"features", x}});
  run("predict m.safetensors trees.npz -o p.npy");
  run("predict m.safetensors other.safetensors --x features -o p.npz");
  run("predict m.safetensors trees.csv --x size_0,size_1,size_2 -o p.csv");
  CHECK_CLOSE(io::load_npy(folder / "p.npy"), model.predict(x));
  CHECK_CLOSE(io::load_npz(folder / "p.npz").at("p"), model.predict(x));
  CHECK_CLOSE(io::load_csv(folder / "p.csv").matrix({"p_0", "p_1", "p_2"}), model.predict(x));
}

TEST_CASE_FIXTURE(Shell, "options replace the compile settings, and labels follow the loss") {
  const std::string sparse = run("evaluate m.safetensors trees.csv --y kind");
  CHECK(run("evaluate m.safetensors trees.csv --y kind --loss categorical_crossentropy") == sparse);
  CHECK(run("fit m.safetensors trees.npz -q --logdir '' --optimizer sgd --learning-rate 0.5 -o n")
            .empty());
  check_prints("summary n", "Optimizer SGD: 2 steps taken, learning rate 0.5");
  CHECK_FALSE(std::filesystem::exists(folder / "logs"));
}

TEST_CASE_FIXTURE(Shell, ".keras files work where HDF5 does") {
  const char* fit = "fit m.safetensors trees.npz -o m.keras";
  if (REEL_HAS_KERAS) {
    run(fit);
    run("fit m.keras trees.npz");
    check_prints("summary m.trained.keras", "4 steps taken");
  } else {
    check_prints(fit, "built without HDF5", 1);
  }
}

TEST_CASE_FIXTURE(Shell, "a mistake is named before any training") {
  io::write_file(folder / "two.csv", "kind,a,b,c\nash,1,2,3\noak,3,2,1\n");
  check_prints("fit m.safetensors trees.csv", "say with --y", 1);
  check_prints("fit m.safetensors trees.npz -o no/such/folder", "cannot create", 1);
  check_prints("fit m.safetensors trees.npz --x images",
               "no tensor \"images\"; there are \"x\", \"y\"", 1);
  check_prints("predict m.safetensors trees.csv", "needs 3 columns for --x, but got 4", 1);
  check_prints("evaluate m.safetensors two.csv --y kind", "list them all with --classes", 1);
  check_prints("summary trees.csv", "not a safetensors file", 1);
  CHECK_FALSE(std::filesystem::exists(folder / "logs"));
}

TEST_CASE_FIXTURE(Shell, "the CSV sample classifies and regresses") {
  check_prints("trees.csv --target kind --epochs 30", "validation accuracy 1.0000", 0,
               REEL_CSV_SAMPLE);
  CHECK(io::load_csv(folder / "predictions.csv").texts("prediction") == kinds);
  run("trees.csv --epochs 30", 0, REEL_CSV_SAMPLE);
  const Tensor predicted = io::load_csv(folder / "predictions.csv").numbers("prediction");
  CHECK(mean(abs(predicted - x(ellipsis, 2))).item<float>() < 0.5);
  check_prints("trees.csv --target height", "no column \"height\"", 1, REEL_CSV_SAMPLE);
}
