#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <numbers>
#include <utility>
#include <vector>

#include "kernels/blobs/blobs.hpp"

namespace fovea::blobs {
namespace {

struct Pixel {
  int x = 0;
  int y = 0;
};
using Pixels = std::vector<Pixel>;

// Flood fills, from seeds in the documented order: pairs of rows, each from left to right.
std::vector<Pixels> flood_all(const ConstImageView& input) {
  const int width = input.spec.width;
  const int height = input.spec.height;
  std::vector<bool> seen(static_cast<std::size_t>(width) * height);
  const auto visit = [&](int x, int y, Pixels& pixels) {
    if (x < 0 || y < 0 || x >= width || y >= height || seen[y * width + x]) return;
    seen[y * width + x] = true;
    with_sample_type(input.spec.format, [&]<typename Sample>(Sample zero) {
      if (input.row<Sample>(y)[x] != zero) pixels.push_back({x, y});
    });
  };
  std::vector<Pixels> all;
  for (int top = 0; top < height; top += 2) {
    for (int place = 0; place < 2 * width; ++place) {
      Pixels pixels;
      visit(place / 2, top + place % 2, pixels);
      for (std::size_t next = 0; next < pixels.size(); ++next) {
        const Pixel from = pixels[next];
        for (int y = from.y - 1; y <= from.y + 1; ++y) {
          for (int x = from.x - 1; x <= from.x + 1; ++x) visit(x, y, pixels);
        }
      }
      if (!pixels.empty()) all.push_back(std::move(pixels));
    }
  }
  return all;
}

void keep_largest(std::vector<Pixels>& all, std::size_t count) {
  std::vector<Pixels*> by_size;
  by_size.reserve(all.size());
  for (Pixels& pixels : all) by_size.push_back(&pixels);
  std::ranges::stable_sort(by_size, std::greater(), &Pixels::size);
  for (std::size_t rank = count; rank < by_size.size(); ++rank) by_size[rank]->clear();
  std::erase_if(all, [](const Pixels& pixels) { return pixels.empty(); });
}

void add_measured(Table& table, const Pixels& pixels) {
  const auto mean = [&](const auto& value) {
    double sum = 0;
    for (const Pixel& pixel : pixels) sum += value(pixel);
    return sum / static_cast<double>(pixels.size());
  };
  const double x = mean([](Pixel p) { return p.x; });
  const double y = mean([](Pixel p) { return p.y; });
  const double angle =
      std::atan2(mean([&](Pixel p) { return 2 * (p.x - x) * (p.y - y); }),
                 mean([&](Pixel p) { return std::pow(p.x - x, 2) - std::pow(p.y - y, 2); })) /
      2;
  const auto semi_axis = [&](double cosine, double sine) {
    const auto square = [&](Pixel p) { return std::pow((p.x - x) * cosine + (p.y - y) * sine, 2); };
    return 2 * std::sqrt(mean(square));
  };
  const auto [left, right] = std::ranges::minmax(pixels, {}, &Pixel::x);
  const auto [top, bottom] = std::ranges::minmax(pixels, {}, &Pixel::y);
  table.add_row(x, y, pixels.size(), left.x, top.y, right.x - left.x + 1, bottom.y - top.y + 1,
                semi_axis(std::cos(angle), std::sin(angle)),
                semi_axis(-std::sin(angle), std::cos(angle)),
                std::fmod(angle * 180 / std::numbers::pi + 180, 180));
}

}  // namespace

Expected blobs_reference(const ConstImageView& input, const Params& params) {
  TableSpec spec = blobs_table();
  spec.columns.erase(spec.columns.begin());
  Expected expected{.tables = make_tables(share({spec}))};

  std::vector<Pixels> all = flood_all(input);
  std::erase_if(all, [&](const Pixels& pixels) {
    return std::ssize(pixels) < params.integer("area_min") ||
           std::ssize(pixels) > params.integer("area_max");
  });
  expected.tables[0].set_truncated(std::ssize(all) > params.integer("max_blobs"));
  keep_largest(all, params.integer("max_blobs"));
  for (const Pixels& pixels : all) add_measured(expected.tables[0], pixels);
  return expected;
}

}  // namespace fovea::blobs
