#include <reel/layers/dense.hpp>

#include "builtin.hpp"

namespace reel::layers {

namespace {

class EmbeddingLayer final : public Builtin {
 public:
  EmbeddingLayer(int64_t input_dim, int64_t output_dim, const EmbeddingOptions& options)
      : Builtin({"Embedding", options, {{"input_dim", input_dim}, {"output_dim", output_dim}}},
                {.cast = LayerTraits::Cast::none}),
        shape_(input_dim, output_dim),
        options_(options) {
    require_positive({"Embedding", "input_dim"}, input_dim);
    require_positive({"Embedding", "output_dim"}, output_dim);
  }

  void build(const Shape& /*input*/) override {
    embeddings_ = add_weight("embeddings", shape_,
                             {options_.embeddings_initializer, options_.embeddings_regularizer,
                              options_.embeddings_constraint});
  }

  Tensor call(const Tensor& x, CallContext& context) const override {
    const Tensor ids = x.dtype() == DType::int32 ? x : cast(x, DType::int64);
    if (!context.is_tracing() && ids.size() > 0) check(x, ids);
    Tensor vectors = take(embeddings_, ids, 0);
    if (options_.mask_zero) context.set_mask(vectors, ids != 0);
    return vectors;
  }

 private:
  /// `take` would count a negative id from the end.
  void check(const Tensor& x, const Tensor& ids) const {
    if (is_float(x.dtype()) && !all(x == ids).item<bool>()) {
      fail<ValueError>("the ids must be whole numbers");
    }
    for (const auto id : {min(ids).item<int64_t>(), max(ids).item<int64_t>()}) {
      if (id < 0 || id >= shape_[0]) fail<ValueError>("id {} is outside [0, {})", id, shape_[0]);
    }
  }

  Shape shape_;
  EmbeddingOptions options_;
  Variable embeddings_;
};

}  // namespace

Embedding::Embedding(int64_t input_dim, int64_t output_dim, const EmbeddingOptions& options)
    : Layer(EmbeddingLayer(input_dim, output_dim, options)) {}

}  // namespace reel::layers
