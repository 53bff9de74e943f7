// Sample consensus, then reweighted least squares. Three edges with their directions fix an
// ellipse, so a fixed list of triples stands in for random samples. Coordinates are relative to the
// probe's centre, in units of its radius.

#include <algorithm>

#include "kernels/pupil/outline.hpp"

#define FOVEA_SIMD_FILE "kernels/pupil/outline_fit.cpp"
#include "kernels/core/simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

using pupil::Ellipse;
using pupil::Probe;
using pupil::ProbeResult;
using pupil::Reach;

constexpr int kEdges = RAYS * RAY_EDGES;
// An edge counts half when its weight is this share of the median ray's.
constexpr float kHalfWeightShare = 0.25F;
// Edges count for less up to this distance from an ellipse, and up to this cosine from its normal.
constexpr float kTolerance = 0.115F;
constexpr float kFineTolerance = 0.05F;
constexpr float kLeastTolerancePixels = 1.0F;
constexpr float kLeastCosine = 0.8F;
// Pulls towards a circle, which decides the shape where much of the outline is hidden.
constexpr float kRoundnessPull = 0.8F;
constexpr float kFineRoundnessPull = 0.05F;
constexpr float kTripleRoundnessPull = 0.02F;
constexpr float kDirectionWeight = 0.1F;
constexpr float kFlatnessCost = 0.5F;
constexpr float kFlattest = 0.35F;  // b / a
constexpr float kSmallestRadius = 0.45F;
constexpr float kLargestRadius = 1.9F;
constexpr float kFarthestCentre = 0.8F;  // Of the ellipse's own radius.
constexpr int kWideTriples = 48;
constexpr int kCloseTriples = 16;
constexpr int kRefinements = 4;

using PerEdge = std::array<float, kEdges>;

struct Edges {
  PerEdge x, y, normal_x, normal_y;
  PerEdge trust;  // 0 where there is none.
  PerEdge position;
  float tolerance;
};

// x² + y² + c[0] (x² - y²) + c[1] 2xy + c[2] x + c[3] y + c[4] = 0. Fixing the trace makes the
// fit independent of rotation and shift, and c[0] = c[1] = 0 is a circle.
using Conic = std::array<float, 5>;

struct Scored {
  Conic conic{};
  float score = 0;
};

Edges read_edges(const Probe& probe, const ProbeResult& result, float radius) {
  std::array<std::uint16_t, RAYS> best{};
  for (int ray = 0; ray < RAYS; ++ray) best[ray] = result.rays[ray].weight[0];
  std::ranges::nth_element(best, best.begin() + RAYS / 2);
  const float half_weight = kHalfWeightShare * pupil::from_upper_half(best[RAYS / 2]) + 1e-20F;

  const float xx = probe.m_xx / radius;
  const float xy = probe.m_xy / radius;
  const float yy = probe.m_yy / radius;
  const auto& directions = pupil::ray_directions();
  Edges edges;
  for (int i = 0; i < kEdges; ++i) {
    const dialect::Ray& ray = result.rays[i % RAYS];
    const int rank = i / RAYS;
    const float cosine = directions[i % RAYS];
    const float sine = directions[(i + 3 * RAYS / 4) % RAYS];
    const float t =
        probe.first + probe.step * static_cast<float>(ray.position[rank]) / POSITION_STEPS;
    const float tilt = static_cast<float>(ray.tilt[rank]) / TILT_STEPS;
    const float weight = pupil::from_upper_half(ray.weight[rank]);
    // Gradients transform by the inverse of the probe's matrix.
    const float u = cosine - tilt * sine;
    const float v = sine + tilt * cosine;
    const float normal_x = yy * u - xy * v;
    const float normal_y = xx * v - xy * u;
    const float length = std::sqrt(normal_x * normal_x + normal_y * normal_y);
    edges.x[i] = t * (xx * cosine + xy * sine);
    edges.y[i] = t * (xy * cosine + yy * sine);
    edges.normal_x[i] = normal_x / length;
    edges.normal_y[i] = normal_y / length;
    edges.trust[i] = weight / (weight + half_weight);
    edges.position[i] = t;
  }
  return edges;
}

// The normal equations, with each row padded to a vector: five coefficients, then the right side.
class LeastSquares {
 public:
  void add_point(float x, float y, float weight) {
    add({x * x - y * y, 2 * x * y, x, y, 1, -(x * x + y * y)}, weight);
  }

  // The conic's tangent at the point is (dx, dy).
  void add_direction(float x, float y, float dx, float dy, float weight) {
    add({2 * (x * dx - y * dy), 2 * (y * dx + x * dy), dx, dy, 0, -2 * (x * dx + y * dy)}, weight);
  }

  std::optional<Conic> solve(float roundness_pull) {
    constexpr float kSmallestPivot = 1e-7F;
    rows_[0][0] += roundness_pull;
    rows_[1][1] += roundness_pull;
    UNROLL for (int i = 0; i < kUnknowns; ++i) {
      if (!(rows_[i][i] > kSmallestPivot)) return std::nullopt;
      rows_[i] *= 1 / rows_[i][i];
      UNROLL for (int other = 0; other < kUnknowns; ++other) {
        if (other != i) rows_[other] -= rows_[other][i] * rows_[i];
      }
    }
    return Conic{rows_[0][kUnknowns], rows_[1][kUnknowns], rows_[2][kUnknowns], rows_[3][kUnknowns],
                 rows_[4][kUnknowns]};
  }

 private:
  static constexpr int kUnknowns = 5;
  using Row [[gnu::vector_size(32)]] = float;

  void add(const std::array<float, kUnknowns + 1>& t, float weight) {
    const Row row{t[0], t[1], t[2], t[3], t[4], t[5]};
    UNROLL for (int i = 0; i < kUnknowns; ++i) rows_[i] += (weight * t[i]) * row;
  }

  Row rows_[kUnknowns]{};
};

// Without its angle. None unless it is an ellipse that the probe could have seen.
std::optional<Ellipse> plausible_ellipse(const Conic& c) {
  constexpr float kLargestSkew = (1 - kFlattest * kFlattest) / (1 + kFlattest * kFlattest);
  const float skew_squared = c[0] * c[0] + c[1] * c[1];
  const float skew = std::sqrt(skew_squared);
  if (!(skew < kLargestSkew)) return std::nullopt;
  const float scale = -0.5F / (1 - skew_squared);
  const float x = ((1 - c[0]) * c[2] - c[1] * c[3]) * scale;
  const float y = ((1 + c[0]) * c[3] - c[1] * c[2]) * scale;
  const float depth = -(c[4] + (c[2] * x + c[3] * y) / 2);
  if (!(depth > 0)) return std::nullopt;
  const Ellipse ellipse{x, y, std::sqrt(depth / (1 - skew)), std::sqrt(depth / (1 + skew))};
  const float radius = ellipse.radius();
  const bool seen = radius >= kSmallestRadius && radius <= kLargestRadius &&
                    std::sqrt(x * x + y * y) <= kFarthestCentre * radius;
  return seen ? std::optional(ellipse) : std::nullopt;
}

void measure_agreement(const Edges& RESTRICT edges, const Conic c, PerEdge& RESTRICT agreement) {
  const float per_tolerance = 1 / (edges.tolerance * edges.tolerance);
  const float least = kLeastCosine * kLeastCosine;
  const float per_cosine = 1 / (1 - least);
  for (int i = 0; i < kEdges; ++i) {
    const float x = edges.x[i];
    const float y = edges.y[i];
    const float slope_x = 2 * ((1 + c[0]) * x + c[1] * y) + c[2];
    const float slope_y = 2 * ((1 - c[0]) * y + c[1] * x) + c[3];
    const float value = 0.5F * ((slope_x + c[2]) * x + (slope_y + c[3]) * y) + c[4];
    const float per_slope = 1 / (slope_x * slope_x + slope_y * slope_y + 1e-9F);
    const float nearness = dialect::fmax(1 - value * value * per_slope * per_tolerance, 0);
    const float along = slope_x * edges.normal_x[i] + slope_y * edges.normal_y[i];
    const float cosine_squared = along * std::abs(along) * per_slope;
    agreement[i] = nearness * nearness * dialect::fmax((cosine_squared - least) * per_cosine, 0);
  }
}

// 0 for an implausible conic. Otherwise it also fills in `agreement`.
float score_of(const Edges& edges, const Conic& conic, PerEdge& agreement) {
  const auto ellipse = plausible_ellipse(conic);
  if (!ellipse) return 0;
  measure_agreement(edges, conic, agreement);
  // A fixed number of partial sums keeps the order of additions, whatever the vectors' width.
  constexpr int kSums = 8;
  std::array<float, kSums> sums{};
  for (int first = 0; first < kEdges; first += kSums) {
    for (int i = 0; i < kSums; ++i) sums[i] += agreement[first + i] * edges.trust[first + i];
  }
  const float total =
      ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
  return total * (1 - kFlatnessCost * (1 - ellipse->b / ellipse->a));
}

// Triples start all around the outline and span from a fifth of it to all of it. Every fourth
// prefers the nearer of a ray's edges, which is the pupil's where the iris's is stronger.
std::optional<Conic> fit_triple(const Edges& edges, int number) {
  constexpr std::array kSpacings{5, 8, 11, 16};
  constexpr int kStartStep = 29;
  const bool nearer = number / 4 % 4 == 3;
  LeastSquares equations;
  for (int corner = 0; corner < 3; ++corner) {
    int i = (number * kStartStep + corner * kSpacings[number % 4]) % RAYS;
    if (nearer && edges.trust[i + RAYS] > 0 && edges.position[i + RAYS] < edges.position[i])
      i += RAYS;
    if (edges.trust[i] == 0) return std::nullopt;
    equations.add_point(edges.x[i], edges.y[i], 1);
    equations.add_direction(edges.x[i], edges.y[i], -edges.normal_y[i], edges.normal_x[i],
                            kDirectionWeight);
  }
  return equations.solve(kTripleRoundnessPull);
}

Scored refine(const Edges& edges, Scored best, float roundness_pull) {
  PerEdge agreement;
  score_of(edges, best.conic, agreement);
  for (int round = 0; round < kRefinements; ++round) {
    LeastSquares equations;
    for (int i = 0; i < kEdges; ++i) {
      const float weight = agreement[i] * edges.trust[i];
      if (weight > 0) equations.add_point(edges.x[i], edges.y[i], weight);
    }
    const auto conic = equations.solve(roundness_pull);
    const float score = conic ? score_of(edges, *conic, agreement) : 0;
    if (score <= 0) break;
    best = {*conic, score};
  }
  return best;
}

// The outline that the probe expected.
Conic expected_conic(const Probe& probe, float radius) {
  const float xx = (probe.m_yy * probe.m_yy + probe.m_xy * probe.m_xy);
  const float yy = (probe.m_xx * probe.m_xx + probe.m_xy * probe.m_xy);
  const float xy = -probe.m_xy * (probe.m_xx + probe.m_yy);
  const float half_trace = (xx + yy) / 2;
  return {(xx - yy) / 2 / half_trace, xy / half_trace, 0, 0, -radius * radius / half_trace};
}

Scored best_conic(const Edges& edges, const Conic& expected, Reach reach) {
  PerEdge unused;
  std::array<Scored, 2> leaders{{{expected, score_of(edges, expected, unused)}}};
  const int triples = reach == Reach::wide    ? kWideTriples
                      : reach == Reach::close ? kCloseTriples
                                              : 0;
  for (int number = 0; number < triples; ++number) {
    const auto conic = fit_triple(edges, number);
    if (!conic) continue;
    Scored next{*conic, score_of(edges, *conic, unused)};
    for (Scored& leader : leaders) {
      if (next.score > leader.score) std::swap(next, leader);
    }
  }
  Scored best;
  for (const Scored& leader : leaders) {
    if (leader.score <= 0) continue;
    const Scored refined =
        refine(edges, leader, reach == Reach::fine ? kFineRoundnessPull : kRoundnessPull);
    if (refined.score > best.score) best = refined;
  }
  return best;
}

std::optional<pupil::Fit> fit_edges(const Probe& probe, const ProbeResult& result, Reach reach) {
  const float radius = std::sqrt(probe.m_xx * probe.m_yy - probe.m_xy * probe.m_xy);
  Edges edges = read_edges(probe, result, radius);
  edges.tolerance =
      std::max(reach == Reach::fine ? kFineTolerance : kTolerance, kLeastTolerancePixels / radius);
  const Scored best = best_conic(edges, expected_conic(probe, radius), reach);
  const auto unit = plausible_ellipse(best.conic);
  if (best.score <= 0 || !unit) return std::nullopt;

  pupil::Fit fit{{probe.x + unit->x * radius, probe.y + unit->y * radius, unit->a * radius,
                  unit->b * radius, std::atan2(-best.conic[1], -best.conic[0]) / 2}};
  PerEdge agreement;
  measure_agreement(edges, best.conic, agreement);
  for (int i = 0; i < kEdges; ++i) {
    if (edges.trust[i] == 0 || agreement[i] <= fit.agreement[i % RAYS]) continue;
    fit.agreement[i % RAYS] = agreement[i];
    fit.weight[i % RAYS] = pupil::from_upper_half(result.rays[i % RAYS].weight[i / RAYS]);
  }
  return fit;
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(fit_edges);

std::optional<pupil::Fit> pupil::fit_outline(const Probe& probe, const ProbeResult& edges,
                                             Reach reach) {
  return HWY_DYNAMIC_DISPATCH(fit_edges)(probe, edges, reach);
}

}  // namespace fovea
#endif
