// For each SIMD target's namespace, after pixels.cl. So it has no include guard.

static_assert(std::endian::native == std::endian::little);

// Reads many points as read_between() does. Arithmetic and loads have a loop each, so that the one
// is vectorised and the other takes two samples at a time, which is as fast as gathers and
// reads nothing beyond a row.
template <int kBytes, int kPoints>
class PointReader {
 public:
  PointReader(const void* image, const Plane& plane)
      : pixels_(static_cast<const uchar*>(image) + plane.offset), plane_(plane) {}

  DEVICE void aim(int i, float free_x, float free_y) {
    const float x = clamp(free_x, 0.F, static_cast<float>(plane_.width - 1));
    const float y = clamp(free_y, 0.F, static_cast<float>(plane_.height - 1));
    const int left = static_cast<int>(x);
    const int top = static_cast<int>(y);
    const int column = min(left * kBytes, plane_.stride - 2 * kBytes);
    at_end_[i] = left * kBytes - column;
    across_[i] = x - static_cast<float>(left);
    down_[i] = y - static_cast<float>(top);
    offsets_[0][i] = top * plane_.stride + column;
    offsets_[1][i] = offsets_[0][i] + (top + 1 < plane_.height ? plane_.stride : 0);
  }

  DEVICE void load() {
    for (int row = 0; row < 2; ++row) {
      _Pragma("GCC unroll 8") for (int i = 0; i < kPoints; ++i) {
        Pair pair;
        std::memcpy(&pair, pixels_ + offsets_[row][i], sizeof(pair));
        if constexpr (kBytes == 4) {
          std::memcpy(&words_[row][2 * i], &pair, sizeof(pair));
        } else {
          words_[row][i] = pair;
        }
      }
    }
  }

  DEVICE float level(int i) const {
    const float above = level_in_row(0, i);
    return above + down_[i] * (level_in_row(1, i) - above);
  }

 private:
  using Pair =
      std::conditional_t<kBytes == 1, ushort, std::conditional_t<kBytes == 2, uint, uint64>>;
  using Word = std::conditional_t<kBytes == 4, float, uint>;

  DEVICE float sample(int row, int i, int side) const {
    if constexpr (kBytes == 4) {
      return read_sample(reinterpret_cast<const uchar*>(words_[row]), 2 * i + side, kBytes);
    } else {
      constexpr int kBits = 8 * kBytes;
      return static_cast<float>(
          static_cast<int>((words_[row][i] >> (side * kBits)) & ((1 << kBits) - 1)));
    }
  }

  // At the end of a row `across` is 0, and without padding the pair is the one before.
  DEVICE float level_in_row(int row, int i) const {
    const float first = sample(row, i, 0);
    const float second = sample(row, i, 1);
    const float left = at_end_[i] != 0 ? second : first;
    return left + across_[i] * (second - left);
  }

  const uchar* pixels_;
  Plane plane_;
  int offsets_[2][kPoints];
  int at_end_[kPoints];
  float across_[kPoints];
  float down_[kPoints];
  // As wide as floats, so that one loop can hold vectors of both.
  Word words_[2][kBytes == 4 ? 2 * kPoints : kPoints];
};
