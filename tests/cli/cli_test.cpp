// Runs the reel command and the CSV sample as a user would, in a folder of their own.
#include <sys/wait.h>

#include <cmath>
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
    const int ended = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
    std::string printed = io::open(folder / "printed")->read_rest();
    CHECK_MESSAGE((WIFEXITED(ended) && WEXITSTATUS(ended) == status), arguments, ": ", printed);
    return printed;
  }

  void check_prints(const std::string& arguments, const char* words, int status = 0,
                    const char* program = REEL_COMMAND) const {
    const std::string printed = run(arguments, status, program);
    CHECK_MESSAGE(printed.contains(words), "got: ", printed);
  }

  TemporaryFolder folder;
  Tensor y = arange(60) % 3;
  Tensor x = 4 * one_hot(y, 3) + 0.3 * sample({60, 3}, 1);
  Names kinds;
  Model model = Sequential{Input({3}), layers::Dense(3, {.activation = "softmax", .name = "p"})};
};

}  // namespace

TEST_CASE_FIXTURE(Shell, "a model is fitted, evaluated and run on a table") {
  check_prints("summary m.safetensors", "Input input_layer: float32 [None, 3]");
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

TEST_CASE_FIXTURE(Shell, "a fitted model reads later tables by its own columns and classes") {
  // Other columns, in another order, and only one of the classes.
  const Tensor oaks = x(Slice{2, {}, 3});
  io::save_csv(folder / "oaks.csv", {{"size_2", oaks(ellipsis, 2)},
                                     {"id", arange(20)},
                                     {"size", oaks(ellipsis, Slice{0, 2})},
                                     {"kind", Names(20, "oak")}});
  io::write_file(folder / "short.csv", "size_0,size_1,girth\n1,2,3\n");
  io::write_file(folder / "renamed.csv", "a,b,c\n0,0,4\n");
  for (const std::string name : {"t.safetensors", REEL_HAS_KERAS ? "t.keras" : "t"}) {
    run("fit m.safetensors trees.csv --y kind --epochs 20 -o " + name);
    run(fmt::format("fit {0} trees.csv --validation-data trees.npz -o {0}", name));
    run(fmt::format("fit {0} trees.npz -o {0}", name));
    check_prints("summary " + name, R"(Columns "size_0", "size_1", "size_2" predict "kind")");
    check_prints("evaluate " + name + " oaks.csv", "accuracy 1\n");
    check_prints("predict " + name + " short.csv", "no column \"size_2\"", 1);
    check_prints("predict " + name + " renamed.csv --classes ash,elm,oak", ",oak\n");
  }
  CHECK(load_model(folder / "t.safetensors").optimizer().iterations() == 44);
}

TEST_CASE_FIXTURE(Shell, "options replace only the settings that they name") {
  const std::string replace = " trees.npz --optimizer sgd --loss sparse_categorical_crossentropy";
  check_prints("fit m.safetensors" + replace, " - accuracy: ");
  run("evaluate m.safetensors trees.csv --y kind --loss categorical_generalized_cross_entropy");

  model.compile({.loss = [](const Tensor& /*y_true*/, const Tensor& y_pred) { return y_pred; }});
  model.save(folder / "own");
  check_prints("evaluate own trees.npz", "unknown loss", 1);
  check_prints("summary own", "leaving out the compile settings");
  check_prints("evaluate own trees.npz --loss sparse_categorical_crossentropy", "\nloss ");
  check_prints("fit own" + replace, "saved own.trained");
}

TEST_CASE_FIXTURE(Shell,
                  "a schedule that has run out is an error, and not training that does nothing") {
  model.compile({.optimizer = optimizers::SGD(
                     {.learning_rate = optimizers::schedules::CosineDecay({0.1, 2})}),
                 .loss = "sparse_categorical_crossentropy"});
  model.save(folder / "decaying");
  run("fit decaying trees.npz");
  check_prints("fit decaying.trained trees.npz", "now at 0; start afresh with --optimizer", 1);
  run("evaluate decaying.trained trees.npz");
}

TEST_CASE_FIXTURE(Shell, "bad values are refused, and do not become results") {
  io::write_file(folder / "minus.csv", "a,b,c,k\n1,2,3,-1\n");
  check_prints("evaluate m.safetensors minus.csv --y k --loss categorical_crossentropy",
               "\"k\" holds -1", 1);
  io::write_file(folder / "infinite.csv", "a,b,c\n1,2,3\n1,inf,3\n");
  check_prints("predict m.safetensors infinite.csv", "row 2, column \"b\": the value is infinite",
               1);
  io::save_npy(folder / "nan.npy", full({1, 3}, NAN));
  check_prints("predict m.safetensors nan.npy --classes a,b,c", "sample 1 has no likeliest class",
               1);
  check_prints("fit m.safetensors trees.npz --optimizer sgd --learning-rate 1e300 --batch-size 60",
               "nothing is saved", 1);
  CHECK_FALSE(std::filesystem::exists(folder / "m.trained.safetensors"));
}

TEST_CASE_FIXTURE(Shell, "no input is written over, and no name misleads") {
  check_prints("predict m.safetensors trees.npz -o ./trees.npz", "is an input", 1);
  check_prints("predict m.safetensors trees.npz -o m.safetensors", "is an input", 1);
  check_prints("fit m.safetensors trees.npz -o trees.npz", "is an input", 1);
  check_prints("trees.csv --output trees.csv", "is an input", 1, REEL_CSV_SAMPLE);
  check_prints("fit m.safetensors trees.npz -o m.h5", "saved as .keras or .safetensors", 1);
  model.save(folder / "misnamed.keras");
  run("predict misnamed.keras trees.npz -o P.NPY");
  CHECK_CLOSE(io::load_npy(folder / "P.NPY"), model.predict(x));
}

TEST_CASE_FIXTURE(Shell, "the CSV sample classifies and regresses") {
  check_prints("trees.csv --target kind --epochs 30", "validation accuracy 1.0000", 0,
               REEL_CSV_SAMPLE);
  CHECK(io::load_csv(folder / "predictions.csv").texts("prediction") == kinds);
  run("trees.csv --epochs 30", 0, REEL_CSV_SAMPLE);
  const Tensor predicted = io::load_csv(folder / "predictions.csv").numbers("prediction");
  CHECK(mean(abs(predicted - x(ellipsis, 2))).item<float>() < 0.5);
  kinds[7] = "elm.";
  io::save_csv(folder / "slip.csv", {{"size", x}, {"kind", kinds}});
  check_prints("--ignore size_0 slip.csv --epochs 1", R"(only one row has "elm." as its "kind")", 0,
               REEL_CSV_SAMPLE);
  check_prints("trees.csv --target height", "no column \"height\"", 1, REEL_CSV_SAMPLE);
}
