#include "bench/kernel_bench.hpp"

#include <set>

#include "base/error.hpp"
#include "bench/case.hpp"
#include "bench/kernel_checks.hpp"
#include "bench/timing.hpp"
#include "pipeline/plan.hpp"

namespace fovea::bench {
namespace {

// Eight times the cache of an H100.
constexpr std::size_t kWorkingSetBytes = std::size_t{400} << 20;
constexpr std::size_t kMaxSets = 128;
// Each lane of `spots` has some 30 bytes of planes for each pixel.
constexpr std::size_t kMaxSetsOfSpots = 12;

// One case on one device, with its frame and the right answer.
class Rig {
 public:
  Rig(const KernelCase& one, Device& device)
      : case_(one),
        device_(device),
        graph_(build_graph(one.input, resolve_stages(one.stages))),
        input_(ImageLayout::padded(one.input)),
        output_(ImageLayout::padded(graph_.outputs.back().spec)),
        moved_bytes_(input_.bytes +
                     (graph_.output_images.back() == kSourceImage ? 0 : output_.bytes)),
        sets_(static_cast<int>(std::min(one.spots > 0 ? kMaxSetsOfSpots : kMaxSets,
                                        divide_up(kWorkingSetBytes, moved_bytes_)))),
        frame_(device.allocate(input_.bytes, Place::pinned_host)) {
    work_.queue = device.make_queue();
    paint_input(one, input_.view(frame_.host));
    answer_.emplace(one, input_.view(frame_.host), output_.spec);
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
    work_.demand.tables = true;
    const auto choose = [&](int set) {
      work_.lane = set;
      work_.slot = device_.is_host() ? &inputs_[set] : &frame_;
    };
    for (int set = 0; set < (device_.is_host() ? 1 : sets_); ++set) {
      choose(set);
      plan.start(work_);
      plan.finish(work_);
    }
    answer_->check_ours(work_.images[last], work_.tables);
    return median_us(device_, queue(), sets_, [&](int set) {
      choose(set);
      plan.compute(work_);
    });
  }

  std::vector<Peer> peers(int cpu_threads) {
    if (!case_.peer_task) return {};
    const PeerJob job{*case_.peer_task,      case_.taps, input_, output_, case_.shape, case_.size,
                      case_.stages[0].params};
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
    answer_->check_peer(peer.name, output_.view(result.host));
    return median_us(device_, queue(), sets_,
                     [&](int set) { peer.run(inputs_[set], outputs_[set]); });
  }

  double time_copy() { return median_copy_us(device_, queue(), sets_, frame_, moved_bytes_ / 2); }

 private:
  Queue& queue() const { return *work_.queue; }

  const KernelCase& case_;
  Device& device_;
  Graph graph_;
  ImageLayout input_;
  ImageLayout output_;
  std::size_t moved_bytes_;
  int sets_;
  Buffer frame_;
  std::optional<KernelAnswer> answer_;
  std::vector<Buffer> inputs_;
  std::vector<Buffer> outputs_;
  LaneWork work_;
};

}  // namespace

Row time_kernel_case(const KernelCase& one, Device& device, int cpu_threads) {
  if (one.formula != nullptr && device.is_host()) throw Skip("it runs on CUDA and OpenCL only");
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
  if (one.peer_task || one.formula != nullptr) row.floor_us = rig.time_copy();
  return row;
}

}  // namespace fovea::bench
