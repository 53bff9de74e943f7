// Sorting networks that find the medians of a tile: a column of pixels, one above the other.
// Their windows overlap, so each row is sorted once, and rows that several windows share are merged
// once (Adams, "Fast median filters using separable sorting networks", 2021). The CPU and the GPU
// code both run what is built here.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fovea {

// Steps work on numbered slots, each of which holds a sample.
struct NetworkStep {
  enum class Kind : std::int32_t {  // NOLINT(performance-enum-size): any_size.cl reads it.
    load,     // Slot `low` gets the sample in row `a` and column `b` of the tile's windows.
    compare,  // Slot `low` gets the smaller of slots `a` and `b`, and `high` the larger.
    store     // Slot `a` holds the median for row `b` of the tile.
  };
  static constexpr int kUnused = -1;

  Kind kind = Kind::load;
  int a = 0;
  int b = 0;
  int low = kUnused;
  int high = kUnused;
};

struct MedianNetwork {
  std::vector<NetworkStep> steps;
  int slots = 0;
};

class MedianNetworkBuilder {
 public:
  // For windows of `size` x `size` samples, in `tile_rows` rows.
  static constexpr MedianNetwork build(int size, int tile_rows) {
    MedianNetworkBuilder builder(size);
    builder.select(0, tile_rows, {});
    return builder.pruned();
  }

 private:
  using Kind = NetworkStep::Kind;
  using Sorted = std::vector<int>;  // Values by their numbers, smallest first.
  static constexpr int kUnused = NetworkStep::kUnused;

  struct SortedRows {
    int first = 0;
    int end = 0;
    Sorted values;
  };

  constexpr explicit MedianNetworkBuilder(int size) : size_(size) {}

  static constexpr Sorted every_other(const Sorted& values, std::size_t first) {
    Sorted taken;
    for (std::size_t i = first; i < values.size(); i += 2) taken.push_back(values[i]);
    return taken;
  }

  constexpr void append_compared(int a, int b, Sorted& to) {
    to.push_back(values_++);
    to.push_back(values_++);
    steps_.push_back({Kind::compare, a, b, values_ - 2, values_ - 1});
  }

  // Batcher's odd-even merge, for any two lengths.
  constexpr Sorted merge(const Sorted& a, const Sorted& b) {
    if (a.empty()) return b;
    if (b.empty()) return a;
    Sorted merged;
    if (a.size() + b.size() == 2) {
      append_compared(a[0], b[0], merged);
      return merged;
    }
    const Sorted even = merge(every_other(a, 0), every_other(b, 0));
    const Sorted odd = merge(every_other(a, 1), every_other(b, 1));
    merged.push_back(even[0]);
    const std::size_t pairs = std::min(odd.size(), even.size() - 1);
    for (std::size_t i = 0; i < pairs; ++i) append_compared(odd[i], even[i + 1], merged);
    if (pairs < odd.size()) merged.push_back(odd.back());
    if (pairs + 1 < even.size()) merged.push_back(even.back());
    return merged;
  }

  constexpr Sorted sort_columns(int row, int first, int end) {
    if (end - first == 1) {
      steps_.push_back({Kind::load, row, first, values_});
      return Sorted(1, values_++);
    }
    const int middle = (first + end) / 2;
    const Sorted left = sort_columns(row, first, middle);
    return merge(left, sort_columns(row, middle, end));
  }

  constexpr Sorted sort_rows(int first, int end) {
    for (const SortedRows& known : sorted_rows_) {
      if (known.first == first && known.end == end) return known.values;
    }
    Sorted values;
    if (end - first == 1) {
      values = sort_columns(first, 0, size_);
    } else {
      // Parts of even length are the ones that other windows need too.
      const int middle = first + std::max(1, (end - first + 2) / 4 * 2 % (end - first));
      const Sorted upper = sort_rows(first, middle);
      values = merge(upper, sort_rows(middle, end));
    }
    sorted_rows_.push_back({first, end, values});
    return values;
  }

  // With `unseen` samples still to come, only the middle `unseen` + 1 can be the median.
  static constexpr Sorted candidates(const Sorted& values, int unseen) {
    const int surplus = std::max(0, static_cast<int>(values.size()) - unseen - 1) / 2;
    return {values.begin() + surplus, values.end() - surplus};
  }

  // The medians for tile rows `first` up to `end`. `shared` has the candidates among the rows that
  // all their windows cover; it is empty if those have yet to be sorted.
  constexpr void select(int first, int end, Sorted shared) {
    const int count = end - first;
    if (shared.empty() && count < size_) {
      shared = candidates(sort_rows(end - 1, first + size_), (count - 1) * size_);
    }
    if (count == 1) return steps_.push_back({Kind::store, shared[0], first});

    const int middle = first + count / 2;
    const auto with_rows = [&](int first_row, int end_row, int tile_rows) {
      if (shared.empty()) return shared;
      return candidates(merge(shared, sort_rows(first_row, end_row)), (tile_rows - 1) * size_);
    };
    select(first, middle, with_rows(middle - 1, end - 1, middle - first));
    select(middle, end, with_rows(first + size_, middle + size_, end - middle));
  }

  // Leaves out what no median depends on, and lets values that are never needed at the same time
  // share a slot. Going backwards, a value takes a slot at its last use, and frees it where it is
  // made.
  constexpr MedianNetwork pruned() const {
    MedianNetwork network;
    std::vector<int> slot_of(values_, kUnused);
    std::vector<int> free_slots;
    const auto use = [&](int value) {
      if (slot_of[value] != kUnused) return slot_of[value];
      if (free_slots.empty()) free_slots.push_back(network.slots++);
      slot_of[value] = free_slots.back();
      free_slots.pop_back();
      return slot_of[value];
    };
    const auto make = [&](int value) {
      if (value == kUnused || slot_of[value] == kUnused) return kUnused;
      free_slots.push_back(slot_of[value]);
      return slot_of[value];
    };
    for (std::size_t index = steps_.size(); index-- > 0;) {
      NetworkStep step = steps_[index];
      step.low = make(step.low);
      step.high = make(step.high);
      if (step.kind != Kind::store && step.low == kUnused && step.high == kUnused) continue;
      if (step.kind != Kind::load) step.a = use(step.a);
      if (step.kind == Kind::compare) step.b = use(step.b);
      network.steps.push_back(step);
    }
    std::ranges::reverse(network.steps);
    return network;
  }

  int size_;
  int values_ = 0;
  std::vector<NetworkStep> steps_;  // On values, each of which is made once.
  std::vector<SortedRows> sorted_rows_;
};

}  // namespace fovea
