#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "kernels/onnx/maps.hpp"

#define FOVEA_SIMD_FILE "kernels/onnx/maps_cpu.cpp"
#include "kernels/core/simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

using onnx::maps::CellWindow, onnx::maps::MapTensor, onnx::maps::Maximum, onnx::maps::PixelRule;

using Floats = hn::CappedTag<float, kRowAlignmentPixels>;
using Vector = hn::Vec<Floats>;
constexpr Floats kFloats;

// One row of the window, in any channel. A worker's scratch holds its three buffers.
class MapRow {
 public:
  MapRow(const std::byte* tensor, const MapTensor& source, const CellWindow& window, int y,
         float* scratch)
      : tensor_(onnx::maps::as_elements(tensor)),
        source_(source),
        first_(map_index(source.maps, 0, window.left, y)),
        width_(window.right - window.left),
        scratch_(scratch) {}

  int width() const { return width_; }
  int channels() const { return source_.maps.channels; }
  float* buffer(int index) const {
    return scratch_ + std::ptrdiff_t{index} * round_up(width_, kRowAlignmentPixels);
  }

  // The values lie in the tensor itself, or in the buffer.
  const float* read(int channel, int buffer_index) const {
    const int first = first_ + channel * source_.maps.channel_step;
    float* to = buffer(buffer_index);
    switch (source_.spec.type) {
      case TensorType::float32:
        if (source_.maps.cell_step == 1) return reinterpret_cast<const float*>(tensor_) + first;
        return convert<ELEMENT_FLOAT32>(first, to);
      case TensorType::float16:
        return convert<ELEMENT_FLOAT16>(first, to);
      case TensorType::int32:
        return convert<ELEMENT_INT32>(first, to);
      case TensorType::int64:
        return convert<ELEMENT_INT64>(first, to);
      default:
        return convert<ELEMENT_UINT8>(first, to);
    }
  }

  // Calls body(x) for each vector, of which the last may reach past the row's end.
  template <typename Body>
  void for_each_vector(const Body& body) const {
    for (int x = 0; x < width_; x += static_cast<int>(hn::Lanes(kFloats))) body(x);
  }

 private:
  template <int kType>
  const float* convert(int first, float* to) const {
    const int step = source_.maps.cell_step;
    for (int x = 0; x < width_; ++x) {
      to[x] = onnx::maps::map_element(tensor_, kType, first + x * step);
    }
    return to;
  }

  const std::uint8_t* tensor_;
  const MapTensor& source_;
  int first_;
  int width_;
  float* scratch_;
};

Vector load(const float* from) { return hn::LoadU(kFloats, from); }

// The steps of portable_exp() in numbers.cl, for the same bits.
Vector exponential(Vector x) {
  const hn::RebindToSigned<Floats> ints;
  const auto all = [](float value) HWY_ATTR { return hn::Set(kFloats, value); };
  const auto twos =
      hn::ConvertTo(ints, hn::Add(hn::Mul(x, all(1.44269504F)), hn::CopySign(all(0.5F), x)));
  const Vector whole = hn::ConvertTo(kFloats, twos);
  const Vector rest =
      hn::Add(hn::Sub(x, hn::Mul(whole, all(0.693359375F))), hn::Mul(whole, all(2.12194440e-4F)));
  Vector series = all(1);
#pragma GCC unroll 7
  for (int power = 7; power > 0; --power) {
    series = hn::Add(all(1), hn::Mul(series, hn::Mul(rest, all(1 / static_cast<float>(power)))));
  }
  const auto scale = hn::ShiftLeft<23>(hn::Add(twos, hn::Set(ints, 127)));
  const Vector result = hn::IfThenElse(
      hn::Le(x, all(88)), hn::Mul(series, hn::BitCast(kFloats, scale)), hn::Mul(x, all(INFINITY)));
  return hn::IfThenZeroElse(hn::Lt(x, all(-87)), result);
}

const float* activated(const MapRow& row, int channel, int activation) {
  const float* values = row.read(channel, 0);
  if (activation == ACTIVATE_NONE) return values;
  const Vector one = hn::Set(kFloats, 1);
  float* sums = row.buffer(1);
  if (activation == ACTIVATE_SIGMOID) {
    row.for_each_vector([&](int x) HWY_ATTR {
      hn::Store(hn::Add(one, exponential(hn::Neg(load(values + x)))), kFloats, sums + x);
    });
  } else {
    std::fill(sums, row.buffer(2), 0.F);
    for (int channel_in_sum = 0; channel_in_sum < row.channels(); ++channel_in_sum) {
      const float* others = row.read(channel_in_sum, 2);
      row.for_each_vector([&](int x) HWY_ATTR {
        const Vector power = exponential(hn::Sub(load(others + x), load(values + x)));
        hn::Store(hn::Add(load(sums + x), power), kFloats, sums + x);
      });
    }
  }
  row.for_each_vector([&](int x)
                          HWY_ATTR { hn::Store(hn::Div(one, load(sums + x)), kFloats, sums + x); });
  return sums;
}

const float* classes_of(const MapRow& row) {
  if (row.channels() == 1) return row.read(0, 0);
  float* best = row.buffer(1);
  float* classes = row.buffer(2);
  std::fill(best, classes, -INFINITY);
  std::fill(classes, row.buffer(3), 0.F);
  for (int channel = 0; channel < row.channels(); ++channel) {
    const float* values = row.read(channel, 0);
    const Vector number = hn::Set(kFloats, static_cast<float>(channel));
    row.for_each_vector([&](int x) HWY_ATTR {
      const auto is_better = hn::Gt(load(values + x), load(best + x));
      hn::Store(hn::IfThenElse(is_better, load(values + x), load(best + x)), kFloats, best + x);
      hn::Store(hn::IfThenElse(is_better, number, load(classes + x)), kFloats, classes + x);
    });
  }
  return classes;
}

// Rounds to even, and limits to a byte. NaN gives 0.
void store_levels(Vector levels, std::uint8_t* to) {
  const hn::Rebind<std::uint8_t, Floats> bytes;
  const Vector positive = hn::IfThenElseZero(hn::Gt(levels, hn::Zero(kFloats)), levels);
  const auto rounded = hn::NearestInt(hn::Min(positive, hn::Set(kFloats, 255)));
  hn::StoreU(hn::DemoteTo(bytes, rounded), bytes, to);
}

void store_mask(hn::Mask<Floats> mask, std::uint8_t* to) {
  store_levels(hn::IfThenElseZero(mask, hn::Set(kFloats, 255)), to);
}

template <typename Sample>
void store_plane(const Sample* plane, int width, int index, int planes, Sample* out) {
  if (planes == 1) {
    std::copy_n(plane, width, out);
    return;
  }
  for (int x = 0; x < width; ++x) out[x * planes + index] = plane[x];
}

void make_class_row(const MapRow& row, const PixelRule& rule, std::uint8_t* out) {
  const float* classes = classes_of(row);
  const Vector first = hn::Set(kFloats, rule.first_class);
  const Vector last = hn::Set(kFloats, rule.last_class);
  row.for_each_vector([&](int x) HWY_ATTR {
    const Vector found = load(classes + x);
    if (rule.pixel == PIXEL_CLASS) return store_levels(found, out + x);
    store_mask(hn::And(hn::Ge(found, first), hn::Le(found, last)), out + x);
  });
}

void make_plane(const MapRow& row, const PixelRule& rule, int index, std::uint8_t* out) {
  const onnx::maps::PixelPlane& plane = rule.plane[index];
  const float* values = activated(row, plane.channel, rule.activation);
  if (rule.pixel == PIXEL_VALUES) {
    store_plane(values, row.width(), index, rule.planes, reinterpret_cast<float*>(out));
  } else if (rule.pixel == PIXEL_COLOR) {
    auto* levels = reinterpret_cast<std::uint8_t*>(row.buffer(2));
    const Vector gain = hn::Set(kFloats, plane.gain);
    const Vector offset = hn::Set(kFloats, plane.offset);
    row.for_each_vector([&](int x) HWY_ATTR {
      store_levels(hn::Add(hn::Mul(load(values + x), gain), offset), levels + x);
    });
    store_plane(levels, row.width(), index, rule.planes, out);
  } else {
    const Vector limit = hn::Set(kFloats, rule.limit);
    row.for_each_vector([&](int x)
                            HWY_ATTR { store_mask(hn::Gt(load(values + x), limit), out + x); });
  }
}

void map_image(const CpuRun& run, const std::byte* tensor, const MapTensor& source,
               const CellWindow& window, const PixelRule& rule) {
  constexpr int kStripElements = 1 << 16;
  const int strip_rows = divide_up(kStripElements, source.maps.width * source.maps.channels);
  run.workers.for_each_strip(run.output.spec.height, strip_rows, [&](int top, int end, int worker) {
    for (int y = top; y < end; ++y) {
      const MapRow row(tensor, source, window, window.top + y, run.scratch<float>(worker));
      if (rule.pixel == PIXEL_CLASS || rule.pixel == PIXEL_IS_CLASS) {
        make_class_row(row, rule, run.output.row(y));
        continue;
      }
      for (int index = 0; index < rule.planes; ++index) {
        make_plane(row, rule, index, run.output.row(y));
      }
    }
  });
}

// `first_cell` is the row's, in the map. Few vectors beat the best so far, so those go one by one.
void search_row(const MapRow& row, int channel, int first_cell, Maximum& best) {
  const float* values = row.read(channel, 0);
  row.for_each_vector([&](int start) HWY_ATTR {
    if (hn::AllFalse(kFloats, hn::Gt(load(values + start), hn::Set(kFloats, best.value)))) return;
    const int end = std::min(row.width(), start + static_cast<int>(hn::Lanes(kFloats)));
    for (int x = start; x < end; ++x) {
      if (values[x] > best.value) best = {values[x], first_cell + x};
    }
  });
}

void strip_maxima(const CpuRun& run, const std::byte* tensor, const MapTensor& source,
                  const CellWindow& window, int strip_rows, Maximum* maxima) {
  const int rows = window.bottom - window.top;
  const int strips = divide_up(rows, strip_rows);
  run.workers.for_each_strip(rows, strip_rows, [&](int top, int end, int worker) {
    for (int channel = 0; channel < source.maps.channels; ++channel) {
      Maximum best = onnx::maps::no_maximum();
      for (int y = window.top + top; y < window.top + end; ++y) {
        const MapRow row(tensor, source, window, y, run.scratch<float>(worker));
        search_row(row, channel, y * source.maps.width + window.left, best);
      }
      maxima[channel * strips + top / strip_rows] = best;
    }
  });
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(map_image);
HWY_EXPORT(strip_maxima);

std::size_t onnx::maps::row_scratch_bytes(const CellWindow& window) {
  return 3 * sizeof(float) * round_up(window.right - window.left, kRowAlignmentPixels);
}

void onnx::maps::map_image_on_cpu(const CpuRun& run, const std::byte* tensor,
                                  const MapTensor& source, const CellWindow& window,
                                  const PixelRule& rule) {
  HWY_DYNAMIC_DISPATCH(map_image)(run, tensor, source, window, rule);
}

void onnx::maps::strip_maxima_on_cpu(const CpuRun& run, const std::byte* tensor,
                                     const MapTensor& source, const CellWindow& window,
                                     int strip_rows, Maximum* maxima) {
  HWY_DYNAMIC_DISPATCH(strip_maxima)(run, tensor, source, window, strip_rows, maxima);
}

}  // namespace fovea
#endif
