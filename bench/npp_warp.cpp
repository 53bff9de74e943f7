// NPP leaves the pixels that lie outside the input unwritten, and is not charged for them.
#include <cmath>
#include <numbers>

#include "bench/npp_function.hpp"
#include "bench/warp_cases.hpp"

namespace fovea::bench {
namespace npp {
namespace {

constexpr int kNearest = 1;
constexpr int kLinear = 2;
constexpr int kHorizontalAxis = 0;
constexpr int kVerticalAxis = 1;

// NppiRect.
struct Rectangle {
  Pair corner;
  Pair size;
};

struct WarpPeers {
  const PeerJob& job;
  Device& device;
  Queue& queue;
  warp::Geometry geometry = geometry_of(job);

  Function function(const char* verb, const char* library = "nppig") const {
    return {library, fmt::format("nppi{}_{}", verb, type_suffix(job.input.spec.format)), device,
            queue};
  }

  Peer mirror(const ImageLayout& layout, int axis) const {
    const Function call = function("Mirror");
    return {call.name(), [=](const Buffer& in, const Buffer& out) {
              call(in.handle, step_of(layout), out.handle, step_of(layout), size_of(layout), axis);
            }};
  }

  Peer transpose() const {
    const Function call = function("Transpose", "nppidei");
    return {call.name(),
            [=, from = job.input, to = job.output](const Buffer& in, const Buffer& out) {
              call(in.handle, step_of(from), out.handle, step_of(to), size_of(from));
            }};
  }

  // `pass` is given a function that takes the arguments after those that these calls share.
  template <typename Pass>
  Peer mapping(const char* verb, Pass pass) const {
    const Function call = function(verb);
    return {call.name(),
            [=, from = job.input, to = job.output](const Buffer& in, const Buffer& out) {
              pass([&](auto... rest) {
                call(in.handle, size_of(from), step_of(from), Rectangle{{}, size_of(from)},
                     out.handle, step_of(to), Rectangle{{}, size_of(to)}, rest...);
              });
            }};
  }

  Peer by_matrix(const char* verb, int interpolation) const {
    return mapping(verb,
                   [=, m = geometry.to_input.m](auto call) { call(m.data(), interpolation); });
  }

  // NPP turns the other way, about the origin, and then shifts.
  Peer rotate(int interpolation) const {
    const Matrix3& m = geometry.to_input.m;
    const double angle_deg = -std::atan2(m[1], m[0]) * 180 / std::numbers::pi;
    const Point shift = geometry.to_input.inverse({});
    return mapping("Rotate", [=](auto call) { call(angle_deg, shift.x, shift.y, interpolation); });
  }

  Peer remap() const {
    const PositionMaps maps(geometry);
    const Buffer x = filled_buffer(maps.x, device, queue);
    const Buffer y = filled_buffer(maps.y, device, queue);
    const int map_step = geometry.output.width * static_cast<int>(sizeof(float));
    const Function call = function("Remap");
    return {call.name(),
            [=, from = job.input, to = job.output](const Buffer& in, const Buffer& out) {
              call(in.handle, size_of(from), step_of(from), Rectangle{{}, size_of(from)}, x.handle,
                   map_step, y.handle, map_step, out.handle, step_of(to), size_of(to), kLinear);
            }};
  }

  std::vector<Peer> all() const {
    const Matrix3& m = geometry.to_input.m;
    if (geometry.to_input.lens) return {remap()};
    if (m[6] != 0 || m[7] != 0) return {by_matrix("WarpPerspectiveBack", kLinear)};
    if (!geometry.moves_whole_pixels())
      return {rotate(kLinear), by_matrix("WarpAffineBack", kLinear)};
    if (m[0] != 0) return {mirror(job.input, m[0] < 0 ? kVerticalAxis : kHorizontalAxis)};
    return {rotate(kNearest), by_matrix("WarpAffineBack", kNearest),
            one_after_another(transpose(), job.output, mirror(job.output, kVerticalAxis), device)};
  }
};

}  // namespace
}  // namespace npp

std::vector<Peer> npp_warp_peers(const PeerJob& job, Device& device, Queue& queue) {
  return npp::WarpPeers{job, device, queue}.all();
}

}  // namespace fovea::bench
