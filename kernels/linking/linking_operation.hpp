#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/params.hpp"
#include "kernels/core/id_counter.hpp"
#include "kernels/core/operation.hpp"
#include "kernels/linking/detection.hpp"

namespace fovea::linking {

class Linker;

// A stage's own parameters, followed by `track`, `max_step` and `memory`.
std::vector<ParamSpec> with_linking_params(std::vector<ParamSpec> params);

// The linker that those parameters ask for, which is none without `track`.
class OptionalLinker {
 public:
  OptionalLinker(const Scene& scene, const Params& params);
  ~OptionalLinker();

  bool tracks() const { return linker_ != nullptr; }
  // Sets the ids, which stay 0 without `track`. Call it once for each frame, from run_cpu() or
  // collect_gpu(), with the detections in an order that depends only on the image.
  void link(std::span<Detection> detections);

  StateChange state_change() const;
  // The linker's state runs to the end of the list, so a stage puts any of its own before it.
  void save_state(std::vector<double>& state) const;
  void load_state(StateReader state);
  void count_with(IdCounter counter);

 private:
  std::unique_ptr<Linker> linker_;
};

// The base of an operation that gives ids to what it finds.
class LinkingOperation : public Operation, public IdIssuer {
 public:
  LinkingOperation(const Scene& scene, const Params& params) : linker_(scene, params) {}

  StateChange state_change() const override { return linker_.state_change(); }
  void save_state(std::vector<double>& state) const override { linker_.save_state(state); }
  void load_state(StateReader state) override { linker_.load_state(state); }
  void count_with(IdCounter counter) override { linker_.count_with(std::move(counter)); }

 protected:
  bool tracks() const { return linker_.tracks(); }
  void link(std::span<Detection> detections) { linker_.link(detections); }

 private:
  OptionalLinker linker_;
};

}  // namespace fovea::linking
