// The CPU's working memory. Threads label strips of the mask, each with labels of its own, and one
// thread then joins them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "kernels/blobs/components.hpp"

namespace fovea::blobs {

// A view of the shared scratch.
class Strips {
 public:
  static constexpr int kBands = 32;

  // Without `memory` it only measures its size.
  explicit Strips(const ImageSpec& mask, std::byte* memory = nullptr)
      : bands_(divide_up(mask.height, 2)),
        cells_x_(divide_up(mask.width, CELL_COLUMNS)),
        strip_labels_(kBands * divide_up(mask.width, 2)) {
    const auto take = [&]<typename T>(T*& items, std::size_t length) {
      if (memory != nullptr) items = reinterpret_cast<T*>(memory + bytes_);
      bytes_ += round_up(length * sizeof(T), sizeof(Moments));
    };
    const auto kept_cells = static_cast<std::size_t>(first_cell(count() * kBands));
    take(moments, max_components(mask));
    take(parents, max_components(mask));
    take(cells, kept_cells);
    take(labels, kept_cells * CELL_NODES);
    take(lists, count());
  }

  std::size_t bytes() const { return bytes_; }
  int count() const { return divide_up(bands_, kBands); }
  int bands() const { return bands_; }
  int cells_x() const { return cells_x_; }
  int first_label(int strip) const { return strip * strip_labels_; }

  // Where a band begins in `cells`. A strip keeps its first band and its latest two. Each has an
  // empty cell at both ends, and a whole empty band comes before all.
  int first_cell(int band) const {
    constexpr int kKeptBands = 3;
    const int place = band % kBands == 0 ? 0 : 1 + band % 2;
    return kEmptyBand + (1 + band / kBands * kKeptBands + place) * (cells_x_ + 2);
  }
  static constexpr int kEmptyBand = 1;

  Neighbours neighbours(int cell, int cell_above) const {
    return {cells[cell - 1], cells[cell_above - 1], cells[cell_above], cells[cell_above + 1]};
  }

  int find_root(int label) const {
    while (parents[label] != label) label = parents[label] = parents[parents[label]];
    return label;
  }

  // Of two roots. The earlier stays one, and is returned.
  int unite(int root, int other) const {
    return parents[std::max(root, other)] = std::min(root, other);
  }

  Moments* moments = nullptr;  // By label.
  int* parents = nullptr;      // By label.
  Cell* cells = nullptr;
  int* labels = nullptr;                      // Of each node of `cells`.
  std::span<const Moments>* lists = nullptr;  // Each strip's part of `moments`.

 private:
  int bands_;
  int cells_x_;
  int strip_labels_;
  std::size_t bytes_ = 0;
};

inline void add_moments(Moments& sums, const Moments& more) {
  sums.area += more.area;
  sums.x += more.x;
  sums.y += more.y;
  sums.xx += more.xx;
  sums.xy += more.xy;
  sums.yy += more.yy;
  sums.left = std::min(sums.left, more.left);
  sums.top = std::min(sums.top, more.top);
  sums.right = std::max(sums.right, more.right);
  sums.bottom = std::max(sums.bottom, more.bottom);
}

// Labels and measures each strip by itself.
void label_strips(const CpuRun& run, const Strips& strips);

}  // namespace fovea::blobs
