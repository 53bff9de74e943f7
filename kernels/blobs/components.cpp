#include "kernels/blobs/components.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>

#include "kernels/blobs/strips.hpp"

namespace fovea::blobs {
namespace {

// With the strip above it.
void unite_strip(const Strips& strips, int strip) {
  const int first = strips.first_cell(strip * Strips::kBands);
  const int above = strips.first_cell(strip * Strips::kBands - 1) - first;
  for (int index = first; index < first + strips.cells_x(); ++index) {
    const Cell cell = strips.cells[index];
    const Neighbours around = strips.neighbours(index, index + above);
    const int* labels = strips.labels + std::ptrdiff_t{index} * CELL_NODES;
    for (uint rest = columns_of(cell); rest != 0; rest ^= first_segment(rest)) {
      Contacts contacts = contacts_of(first_segment(rest), cell, around);
      while (any_contact(contacts)) {
        const int other = labels[take_contact(&contacts, around, above * CELL_NODES)];
        strips.unite(strips.find_root(labels[node_of(rest)]), strips.find_root(other));
      }
    }
  }
}

// Adds each label's moments to its root's. A parent comes before its child, and so has its root.
void add_up_labels(const Strips& strips) {
  for (int strip = 0; strip < strips.count(); ++strip) {
    const int first = strips.first_label(strip);
    for (int label = first; label < first + std::ssize(strips.lists[strip]); ++label) {
      if (strips.parents[label] == label) continue;
      const int root = strips.parents[label] = strips.parents[strips.parents[label]];
      add_moments(strips.moments[root], strips.moments[label]);
    }
  }
}

// Shortens each strip's list to the labels that pass `keeps`, and returns the number in all lists.
template <typename Keeps>
int filter_lists(const Strips& strips, const Keeps& keeps) {
  int total = 0;
  for (int strip = 0; strip < strips.count(); ++strip) {
    const int first = strips.first_label(strip);
    int end = first;
    for (int label = first; label < first + std::ssize(strips.lists[strip]); ++label) {
      if (!keeps(label)) continue;
      if (end != label) strips.moments[end] = strips.moments[label];
      ++end;
    }
    strips.lists[strip] = strips.lists[strip].first(end - first);
    total += end - first;
  }
  return total;
}

// The lists hold more than `rows`. It overwrites the parents.
Cutoff find_cutoff(const Strips& strips, int rows) {
  int* areas = strips.parents;
  int* end = areas;
  for (const std::span<const Moments> list : std::span(strips.lists, strips.count())) {
    end = std::ranges::transform(list, end, &Moments::area).out;
  }
  std::nth_element(areas, areas + rows - 1, end, std::greater());
  const int area = areas[rows - 1];
  return {area, static_cast<int>(std::count(areas, areas + rows, area))};
}

}  // namespace

CpuScratch components_scratch(const ImageSpec& mask) { return {Strips(mask).bytes()}; }

Components find_components(const CpuRun& run, const Limits& limits) {
  const Strips strips(run.input.spec, run.shared_scratch);
  label_strips(run, strips);
  for (int strip = 1; strip < strips.count(); ++strip) unite_strip(strips, strip);
  add_up_labels(strips);

  const bool has_area_limits =
      limits.area_min > 1 || limits.area_max < run.input.spec.width * run.input.spec.height;
  const int found = filter_lists(strips, [&](int label) {
    // Without limits, it need not wait for the moments to be loaded.
    return strips.parents[label] == label &&
           (!has_area_limits || is_within(limits, strips.moments[label].area));
  });
  if (found > limits.rows) {
    Cutoff cutoff = find_cutoff(strips, limits.rows);
    filter_lists(strips, [&](int label) {
      const int area = strips.moments[label].area;
      return area > cutoff.area || (area == cutoff.area && cutoff.ties-- > 0);
    });
  }
  return {std::span(strips.lists, strips.count()), found > limits.rows};
}

}  // namespace fovea::blobs
