// The losses as plain functions, which give one value for each sample. Below, t is y_true and p is
// y_pred, "mean" and "sum" run over the last axis, and ε is 1e-7.
//
// t and p may differ by one trailing axis of size 1; any other mismatch is a ShapeError. Where a
// loss is a mean, rank 1 is a batch of scalars. Results are float64 if p is, and otherwise float32.
#pragma once

#include <optional>
#include <reel/core/tensor.hpp>
#include <reel/losses/one_or_many.hpp>

namespace reel::losses {

/// mean((p - t)²).
Tensor mean_squared_error(const Tensor& y_true, const Tensor& y_pred);
/// mean(|p - t|).
Tensor mean_absolute_error(const Tensor& y_true, const Tensor& y_pred);
/// 100 · mean(|p - t| / max(|t|, ε)).
Tensor mean_absolute_percentage_error(const Tensor& y_true, const Tensor& y_pred);
/// mean((log(1 + max(p, ε)) - log(1 + max(t, ε)))²).
Tensor mean_squared_logarithmic_error(const Tensor& y_true, const Tensor& y_pred);
/// With e = |p - t|, the mean of e² / 2 up to `delta` and of delta · (e - delta / 2) beyond.
Tensor huber(const Tensor& y_true, const Tensor& y_pred, double delta = 1);
/// mean(log(cosh(p - t))).
Tensor log_cosh(const Tensor& y_true, const Tensor& y_pred);
/// Minus the cosine of the angle between t and p along `axis`; 0 if either is all zeros.
Tensor cosine_similarity(const Tensor& y_true, const Tensor& y_pred, int axis = -1);
/// `l2_loss(p - t)` of each sample: half the sum of squares over all axes but the first.
Tensor l2(const Tensor& y_true, const Tensor& y_pred);
/// With e = p - t, the mean of (eᵢ - eⱼ)² over all pairs of a sample's elements; 0 if it has one.
Tensor mean_pairwise_squared_error(const Tensor& y_true, const Tensor& y_pred);

/// mean(max(1 - t · p, 0)), where a label of 0 stands for -1.
Tensor hinge(const Tensor& y_true, const Tensor& y_pred);
/// mean(max(1 - t · p, 0)²), where a label of 0 stands for -1.
Tensor squared_hinge(const Tensor& y_true, const Tensor& y_pred);
/// max(max((1 - t) · p) - sum(t · p) + 1, 0).
Tensor categorical_hinge(const Tensor& y_true, const Tensor& y_pred);

/// sum(t · log(t / p)), with both clipped to [ε, 1].
Tensor kl_divergence(const Tensor& y_true, const Tensor& y_pred);
/// mean(p - t · log(p + ε)).
Tensor poisson(const Tensor& y_true, const Tensor& y_pred);
/// mean(exp(p) - t · p), where p is the logarithm of a rate. `compute_full_loss` adds Stirling's
/// approximation of log(t!) where t is above 1.
Tensor log_poisson(const Tensor& y_true, const Tensor& y_pred, bool compute_full_loss = false);

/// -mean(t · log(p) + (1 - t) · log(1 - p)) along `axis`. A label outside [0, 1] is an error.
Tensor binary_crossentropy(const Tensor& y_true, const Tensor& y_pred, bool from_logits = false,
                           double label_smoothing = 0, int axis = -1);
/// The same with each term scaled by (t · (1 - p) + (1 - t) · p)^gamma and, with
/// `apply_class_balancing`, by t · alpha + (1 - t) · (1 - alpha).
Tensor binary_focal_crossentropy(const Tensor& y_true, const Tensor& y_pred,
                                 bool apply_class_balancing = false, double alpha = 0.25,
                                 double gamma = 2, bool from_logits = false,
                                 double label_smoothing = 0, int axis = -1);
/// -sum(t · log(p)) along `axis`.
Tensor categorical_crossentropy(const Tensor& y_true, const Tensor& y_pred,
                                bool from_logits = false, double label_smoothing = 0,
                                int axis = -1);
/// -sum(alpha · (1 - p)^gamma · t · log(p)) along `axis`, with one alpha or one for each class.
Tensor categorical_focal_crossentropy(const Tensor& y_true, const Tensor& y_pred,
                                      const OneOrMany& alpha = 0.25, double gamma = 2,
                                      bool from_logits = false, double label_smoothing = 0,
                                      int axis = -1);
/// -log(p[t]) along `axis`, and 0 where t is `ignore_class`. Any other t that is no class is an
/// error.
Tensor sparse_categorical_crossentropy(const Tensor& y_true, const Tensor& y_pred,
                                       bool from_logits = false,
                                       std::optional<int64_t> ignore_class = {}, int axis = -1);
/// (1 - p[t]^q) / q, for q between 0 and 1.
Tensor categorical_generalized_cross_entropy(const Tensor& y_true, const Tensor& y_pred,
                                             double q = 0.5);

/// 1 - 2 · sum(t · p) / (sum(t) + sum(p) + ε), with sums over `axis`: by default all.
Tensor dice(const Tensor& y_true, const Tensor& y_pred, const Axes& axis = {});
/// 1 - TP / (TP + alpha · FP + beta · FN + ε), with soft counts over `axis`: by default all.
Tensor tversky(const Tensor& y_true, const Tensor& y_pred, double alpha = 0.5, double beta = 0.5,
               const Axes& axis = {});

/// Circle loss of unit-length embeddings [batch, size] with labels [batch], against the references
/// or else against one another. It is 0 for a sample that lacks a positive or a negative partner.
Tensor circle(const Tensor& y_true, const Tensor& y_pred, const Tensor& ref_labels = {},
              const Tensor& ref_embeddings = {}, bool remove_diagonal = true, double gamma = 80,
              double margin = 0.4);

/// Minus the log-probability of labels [batch, length] under logits [batch, time, classes], over
/// all alignments; infinite if there is none. Class 0 is the blank, and pads the labels. Time steps
/// that `mask` [batch, time] leaves out are skipped.
Tensor ctc(const Tensor& y_true, const Tensor& y_pred, const Tensor& mask = {});

}  // namespace reel::losses
