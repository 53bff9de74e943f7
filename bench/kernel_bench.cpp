#include "bench/kernel_bench.hpp"

#include <cmath>
#include <cstring>
#include <set>

#include "bench/timing.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/random.hpp"
#include "pipeline/backends/gpu/gpu_device.hpp"
#include "pipeline/host_stages.hpp"
#include "pipeline/plan.hpp"

namespace fovea::bench {
namespace {

// Eight times the cache of an H100.
constexpr std::size_t kWorkingSetBytes = std::size_t{400} << 20;
constexpr std::size_t kMostSets = 128;
// As a share of the image's norm. Peers round in their own ways, and some site chroma differently.
constexpr double kOurLargestError = 1e-3;
constexpr double kPeerLargestError = 2e-2;
// A gradient magnifies how the blur before it was rounded. NPP's rounds down.
constexpr double kPeerLargestChainError = 5e-2;

void fill_with_noise(const ImageView& image) {
  Random random(1);
  for (int y = 0; y < image.spec.height; ++y) {
    for (int x = 0; x < image.spec.row_samples(); ++x) {
      if (image.spec.format == PixelFormat::float32) {
        image.row<float>(y)[x] = static_cast<float>(random.uniform());
      } else {
        image.row(y)[x] = random.below(256);
      }
    }
  }
}

void require_match(const std::string& whose, const ConstImageView& got,
                   const ConstImageView& expected, int planes, double largest_error) {
  const auto sample = [](const ConstImageView& image, int plane, int x, int y) -> double {
    return image.spec.format == PixelFormat::float32 ? image.row<float>(y)[x]
                                                     : static_cast<float>(image.row(y, plane)[x]);
  };
  double error = 0;
  double norm = 0;
  for (int plane = 0; plane < planes; ++plane) {
    for (int y = 0; y < got.spec.rows(plane); ++y) {
      for (int x = 0; x < got.spec.row_samples(plane); ++x) {
        const double value = sample(expected, plane, x, y);
        error += std::pow(sample(got, plane, x, y) - value, 2);
        norm += value * value;
      }
    }
  }
  const double relative = std::sqrt(error / norm);
  if (!(relative <= largest_error)) throw Error("{} is off by {:.2g} of the norm", whose, relative);
}

// One case on one device, with its frame and the answer that the CPU back end gives.
class Rig {
 public:
  Rig(const KernelCase& one, Device& device)
      : case_(one),
        device_(device),
        graph_(build_graph(one.input, resolve_stages(one.stages))),
        input_(ImageLayout::padded(one.input)),
        output_(ImageLayout::padded(graph_.outputs.back().spec)),
        sets_(static_cast<int>(
            std::min(kMostSets, divide_up(kWorkingSetBytes, input_.bytes + output_.bytes)))),
        frame_(device.allocate(input_.bytes, Place::pinned_host)) {
    work_.queue = device.make_queue();
    fill_with_noise(input_.view(frame_.host));
    expected_ = apply_on_host(input_.view(frame_.host), one.stages);
    for (int set = 0; set < sets_; ++set) {
      inputs_.push_back(device.allocate(input_.bytes, Place::device));
      outputs_.push_back(device.allocate(output_.bytes, Place::device));
      queue().upload(frame_.host, inputs_.back());
    }
    queue().finish();
  }

  double time_ours() {
    const Plan plan(graph_, device_, {.lanes = sets_, .what_for = case_.name}, nullptr);
    const std::size_t last = graph_.outputs.size() - 1;
    work_.demand.images.set(last);
    work_.demand.findings = true;
    const auto choose = [&](int set) {
      work_.lane = set;
      work_.slot = device_.is_host() ? &inputs_[set] : &frame_;
    };
    for (int set = 0; set < (device_.is_host() ? 1 : sets_); ++set) {
      choose(set);
      plan.start(work_);
      plan.finish(work_);
    }
    require_match("our output", work_.images[last], expected_.view(),
                  info(output_.spec.format).planes, kOurLargestError);
    return median_us(device_, queue(), sets_, [&](int set) {
      choose(set);
      plan.compute(work_);
    });
  }

  std::vector<Peer> peers(int cpu_threads) {
    if (!case_.peer_task) return {};
    const PeerJob job{*case_.peer_task, case_.taps, input_, output_};
    try {
      if (device_.is_host()) return opencv_peers(job, cpu_threads);
      if (device_.description().backend == "cuda") return npp_peers(job, device_, queue());
    } catch (const Error& error) {
      static std::set<std::string> said;
      if (said.insert(error.what()).second) fmt::print(stderr, "no peer: {}\n", error.what());
    }
    return {};
  }

  double time_peer(const Peer& peer) {
    const Buffer result = device_.allocate(output_.bytes, Place::pinned_host);
    queue().fill_with_zeros(outputs_[0]);
    peer.run(inputs_[0], outputs_[0]);
    queue().download(outputs_[0], result.host);
    queue().finish();
    require_match(peer.name, output_.view(result.host), expected_.view(), 1,
                  is_chain() ? kPeerLargestChainError : kPeerLargestError);
    return median_us(device_, queue(), sets_,
                     [&](int set) { peer.run(inputs_[set], outputs_[set]); });
  }

  double time_copy() {
    const std::size_t bytes = (input_.bytes + output_.bytes) / 2;
    std::vector<Buffer> buffers;
    for (int i = 0; i < 2 * sets_; ++i) {
      buffers.push_back(device_.allocate(std::max(bytes, input_.bytes), Place::device));
      Buffer head = buffers.back();
      head.bytes = input_.bytes;
      queue().upload(frame_.host, head);
    }
    if (device_.is_host()) {
      return median_us(device_, queue(), sets_, [&](int set) {
        std::memcpy(buffers[sets_ + set].host, buffers[set].host, bytes);
      });
    }

    constexpr int kVectorBytes = 16;
    constexpr int kThreads = 256;
    const int count = static_cast<int>(bytes / kVectorBytes);
    const GpuLaunch shape{{{"yardsticks/copy.cl"}},
                          "copy_vectors",
                          {divide_up(count, kThreads), 1, 1},
                          {kThreads, 1}};
    const auto kernel = dynamic_cast<GpuDevice&>(device_).module(shape.program).kernel(shape.entry);
    return median_us(device_, queue(), sets_, [&](int set) {
      kernel->launch(queue(), shape,
                     kernel_arguments(buffers[set].handle, buffers[sets_ + set].handle, count));
    });
  }

 private:
  Queue& queue() const { return *work_.queue; }
  bool is_chain() const { return case_.peer_task == Task::chain; }

  const KernelCase& case_;
  Device& device_;
  Graph graph_;
  ImageLayout input_;
  ImageLayout output_;
  int sets_;
  Buffer frame_;
  Image expected_;
  std::vector<Buffer> inputs_;
  std::vector<Buffer> outputs_;
  LaneWork work_;
};

}  // namespace

Row time_kernel_case(const KernelCase& one, Device& device, int cpu_threads) {
  Rig rig(one, device);
  Row row{.ours_us = rig.time_ours()};
  const std::vector<Peer> peers = rig.peers(cpu_threads);
  for (const Peer& peer : peers) {
    try {
      const double time_us = rig.time_peer(peer);
      if (row.peer_us && *row.peer_us <= time_us) continue;
      row.peer = peer.name;
      row.peer_us = time_us;
    } catch (const Error& error) {
      fmt::print(stderr, "{}: leaving out a peer: {}\n", one.name, error.what());
    }
  }
  // On the CPU, a peer is all that our output is checked against.
  if (!peers.empty() && !row.peer_us)
    throw Error("no peer gives the answer that the CPU back end gives");
  if (one.peer_task) row.floor_us = rig.time_copy();
  return row;
}

}  // namespace fovea::bench
