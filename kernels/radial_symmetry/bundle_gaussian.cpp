// Within its radius a Gaussian is very nearly a sum of four cosines, and
//   cos w(p - q) = cos wp cos wq + sin wp sin wq.
// So an output at q needs only eight sums, of the inputs p in its window times cos wp or sin wp.
// As in van Herk's running maximum, the line is cut into blocks as long as the window. A window is
// then the end of one block and the start of the next, and its sums grow without a subtraction.
#include "kernels/radial_symmetry/bundle_gaussian.hpp"

#include <cmath>
#include <span>

#include "kernels/gaussian/gaussian.hpp"

#define FOVEA_SIMD_FILE "kernels/radial_symmetry/bundle_gaussian.cpp"
#include "kernels/core/simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

// Two vectors at a time share each weight that is loaded.
using Tag = hn::CappedTag<float, kBundleLines / 2>;
using Vector = hn::Vec<Tag>;
using Phases = BundleGaussian::Phases;

HWY_INLINE int lanes() { return static_cast<int>(hn::Lanes(Tag())); }

HWY_INLINE void load_pair(const BundleSamples& from, int line, Vector& low, Vector& high) {
  low = hn::Load(Tag(), &from[line]);
  high = hn::Load(Tag(), &from[line + lanes()]);
}

HWY_INLINE void store_pair(Vector low, Vector high, int line, BundleSamples& to) {
  hn::Store(low, Tag(), &to[line]);
  hn::Store(high, Tag(), &to[line + lanes()]);
}

HWY_INLINE void add_pair(float weight, Vector low, Vector high, Vector& low_sum, Vector& high_sum) {
  const Vector weights = hn::Set(Tag(), weight);
  low_sum = hn::MulAdd(weights, low, low_sum);
  high_sum = hn::MulAdd(weights, high, high_sum);
}

// Four positions at a time. `from` is the first input of the first of them.
void add_by_taps(std::span<const float> taps, const BundleSamples* from, int length,
                 BundleSamples* sums) {
  for (int at = 0; at < length; at += 4) {
    for (int line = 0; line < kBundleLines; line += 2 * lanes()) {
      Vector low0, low1, low2, low3, high0, high1, high2, high3;
      load_pair(sums[at], line, low0, high0);
      load_pair(sums[at + 1], line, low1, high1);
      load_pair(sums[at + 2], line, low2, high2);
      load_pair(sums[at + 3], line, low3, high3);
      const auto add = [line](float tap, const BundleSamples& input, Vector& low_sum,
                              Vector& high_sum) HWY_ATTR {
        Vector low, high;
        load_pair(input, line, low, high);
        add_pair(tap, low, high, low_sum, high_sum);
      };
      const BundleSamples* inputs = from + at;
      for (const float tap : taps) {
        add(tap, inputs[0], low0, high0);
        add(tap, inputs[1], low1, high1);
        add(tap, inputs[2], low2, high2);
        add(tap, inputs[3], low3, high3);
        ++inputs;
      }
      store_pair(low0, high0, line, sums[at]);
      store_pair(low1, high1, line, sums[at + 1]);
      store_pair(low2, high2, line, sums[at + 2]);
      store_pair(low3, high3, line, sums[at + 3]);
    }
  }
}

// Takes in `count` inputs, a step apart, and after each adds to an output all that it has taken.
template <int kStep>
HWY_INLINE void sweep(const BundleSamples* inputs, const Phases* at_input, const Phases* at_output,
                      int count, BundleSamples* sums) {
  for (int line = 0; line < kBundleLines; line += 2 * lanes()) {
    Vector low0 = hn::Zero(Tag());
    Vector low1 = low0, low2 = low0, low3 = low0;
    Vector high0 = low0, high1 = low0, high2 = low0, high3 = low0;
    for (std::ptrdiff_t i = 0; i != std::ptrdiff_t{count} * kStep; i += kStep) {
      Vector low, high;
      load_pair(inputs[i], line, low, high);
      add_pair(at_input[i][0], low, high, low0, high0);
      add_pair(at_input[i][1], low, high, low1, high1);
      add_pair(at_input[i][2], low, high, low2, high2);
      add_pair(at_input[i][3], low, high, low3, high3);
      load_pair(sums[i], line, low, high);
      add_pair(at_output[i][0], low0, high0, low, high);
      add_pair(at_output[i][1], low1, high1, low, high);
      add_pair(at_output[i][2], low2, high2, low, high);
      add_pair(at_output[i][3], low3, high3, low, high);
      store_pair(low, high, line, sums[i]);
    }
  }
}

void add_by_waves(std::span<const BundleGaussian::WavePair> waves, const BundleSamples* from,
                  int length, BundleSamples* sums) {
  const int window = static_cast<int>(waves[0].at_output.size());
  const int last = window - 1;
  for (int at = 0; at < length; at += window) {
    for (const auto& [at_input, at_output] : waves) {
      // Output i sees this block from input i on, and the next block up to input i - 1.
      sweep<1>(from + at + window, &at_input[window], &at_output[1],
               std::min(window, length - at) - 1, sums + at + 1);
      sweep<-1>(from + at + last, &at_input[last], &at_output[last], window, sums + at + last);
    }
  }
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {
namespace {

HWY_EXPORT(add_by_taps);
HWY_EXPORT(add_by_waves);

struct Wave {
  double amplitude;
  double frequency;
};

// The minimax fit to exp(-x^2 / 2) for |x| up to kFittedSigmas. It is off by at most 1.5e-6.
constexpr std::array<std::array<Wave, 2>, 2> kWavePairs{
    {{{{0.6691120127, 0.4662656438}, {0.2837064706, 1.4136865544}}},
     {{{0.0453132406, 2.4137594210}, {0.0018668503, 3.5472449906}}}}};
constexpr double kFittedSigmas = 3.16;
// The waves cost as much as this many taps.
constexpr std::size_t kWaveCost = 32;

BundleGaussian::WavePair tabulate(const std::array<Wave, 2>& pair, double sigma, int radius,
                                  double peak) {
  const auto phases = [&](int position, double first_gain, double second_gain) {
    const double first = pair[0].frequency * position / sigma;
    const double second = pair[1].frequency * position / sigma;
    return BundleGaussian::Phases{static_cast<float>(first_gain * std::cos(first)),
                                  static_cast<float>(first_gain * std::sin(first)),
                                  static_cast<float>(second_gain * std::cos(second)),
                                  static_cast<float>(second_gain * std::sin(second))};
  };
  BundleGaussian::WavePair tables;
  for (int p = -radius; p <= 3 * radius + 1; ++p) tables.at_input.push_back(phases(p, 1, 1));
  for (int q = 0; q <= 2 * radius; ++q) {
    tables.at_output.push_back(phases(q, peak * pair[0].amplitude, peak * pair[1].amplitude));
  }
  return tables;
}

}  // namespace

BundleGaussian::BundleGaussian(double sigma) : taps_(gaussian_taps(sigma, gaussian_radius(sigma))) {
  if (taps_.size() <= kWaveCost || radius() > kFittedSigmas * sigma) return;
  for (const auto& pair : kWavePairs) {
    waves_.push_back(tabulate(pair, sigma, radius(), taps_[radius()]));
  }
}

void BundleGaussian::add(BundleSamples* bundle, int length, Border border,
                         BundleSamples* sums) const {
  for (int step = 1; step <= radius(); ++step) {
    for (const int position : {-step, length - 1 + step}) {
      const int source = border_index(position, length, border);
      bundle[position] = source < 0 ? BundleSamples{} : bundle[source];
    }
  }
  if (waves_.empty()) {
    HWY_DYNAMIC_DISPATCH(add_by_taps)(taps_, bundle - radius(), length, sums);
  } else {
    HWY_DYNAMIC_DISPATCH(add_by_waves)(waves_, bundle - radius(), length, sums);
  }
}

}  // namespace fovea
#endif
