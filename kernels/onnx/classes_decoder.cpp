// decode = "classes": the best of a classifier's scores.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "kernels/onnx/maps.hpp"
#include "kernels/onnx/parameters.hpp"

namespace fovea::onnx::maps {
namespace {

static_assert(kMaxClassRows == MAX_RANKS);

// It follows from the model alone, so it is the same in every frame.
Activation class_activation(const TensorSpec& scores, Activation wanted) {
  if (wanted == Activation::softmax && scores.elements() == 1) {
    throw Error("the softmax of one score is always 1; use activation = \"sigmoid\"");
  }
  if (wanted != Activation::automatic) return wanted;
  if (scores.holds_probabilities() || scores.type == TensorType::uint8) return Activation::none;
  return scores.elements() == 1 ? Activation::sigmoid : Activation::softmax;
}

class ClassesDecoder final : public Decoder {
 public:
  ClassesDecoder(TensorSpec scores, const DecoderInput& input)
      : scores_(std::move(scores)),
        classes_(static_cast<int>(scores_.elements())),
        ranks_(std::min(classes_, static_cast<int>(input.params.integer("max_classes")))),
        activation_(class_activation(scores_, input.params.choice<Activation>("activation"))),
        labels_(labels_for(input.labels, classes_, "classes")) {}

  std::vector<TensorSpec> tensors() const override { return {scores_}; }

  void run_cpu(const CpuRun& run, std::span<const std::byte* const> tensors) override {
    const uchar* scores = as_elements(tensors[0]);
    const int type = static_cast<int>(scores_.type);
    Ranking ranking{};
    for (int rank = 0; rank < ranks_; ++rank) {
      const Maximum previous = rank == 0 ? before_all_classes() : ranking.best[rank - 1];
      ranking.best[rank] = next_class(scores, type, classes_, 0, 1, previous);
    }
    // In the same order as on a GPU.
    std::array<float, kMaximumThreads> sums{};
    for (int part = 0; part < kMaximumThreads; ++part) {
      sums[part] =
          sum_exponentials(scores, type, classes_, part, kMaximumThreads, ranking.best[0].value);
    }
    for (int step = kMaximumThreads / 2; step > 0; step /= 2) {
      for (int part = 0; part < step; ++part) sums[part] += sums[part + step];
    }
    ranking.exponentials = sums[0];
    add_rows(ranking, run.tables[0]);
  }

  void add_to_recipe(const GpuTarget& /*target*/, std::span<const BufferId> tensors,
                     GpuRecipe& recipe) override {
    ranking_ = recipe.add_mapped(sizeof(Ranking));
    const GpuLaunch launch{map_program("onnx/classes.cl", scores_.type),
                           "rank_classes",
                           {1, 1, 1},
                           {kMaximumThreads, 1},
                           {tensors[0], classes_, ranks_, ranking_}};
    pass_ = static_cast<int>(recipe.passes.size());
    recipe.passes.push_back({launch});
  }
  void run_gpu(GpuRun& run) override {
    run.enqueue(pass_);
    run.download(ranking_);
  }
  void collect_gpu(const GpuRun& run) override {
    add_rows(run.host_copy<Ranking>(ranking_)[0], run.tables()[0]);
  }

 private:
  double score_of(double value, const Ranking& ranking) const {
    if (activation_ == Activation::none) return value / full_score(scores_.type);
    if (activation_ == Activation::sigmoid) return sigmoid(value);
    return std::exp(value - ranking.best[0].value) / ranking.exponentials;
  }

  void add_rows(const Ranking& ranking, Table& table) const {
    for (const Maximum& best : std::span(ranking.best).first(ranks_)) {
      if (best.index == NO_INDEX) return;
      table.add_row(best.index, labels_[best.index], score_of(best.value, ranking));
    }
  }

  TensorSpec scores_;
  int classes_;
  int ranks_;
  Activation activation_;
  std::vector<std::string> labels_;
  BufferId ranking_;
  int pass_ = 0;
};

std::vector<TableSpec> class_tables(const Params& params, std::span<const std::string> /*labels*/) {
  const auto rows = static_cast<std::size_t>(params.integer("max_classes"));
  ColumnSpec score = score_column();
  score.plot = "score";
  return {
      {.many = rows > 1,
       .columns = {ColumnSpec{.name = "class", .type = ColumnType::integer}, label_column(), score},
       .reserved_rows = rows}};
}

std::unique_ptr<Decoder> make_classes_decoder(const DecoderInput& input) {
  std::vector<TensorSpec> found;
  std::ranges::copy_if(input.outputs, std::back_inserter(found), is_list_of_scores);
  require_one_output(found.size(), "a score for each class, such as [1, classes]");
  return std::make_unique<ClassesDecoder>(found.front(), input);
}

}  // namespace
}  // namespace fovea::onnx::maps

namespace fovea::onnx {

DecoderType classes_decoder() {
  return {.name = "classes", .tables = maps::class_tables, .make = maps::make_classes_decoder};
}

}  // namespace fovea::onnx
