#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/params.hpp"
#include "kernels/core/id_counter.hpp"
#include "kernels/core/operation.hpp"
#include "kernels/linking/detection.hpp"

namespace fovea::linking {

class Linker;

// A stage's own parameters, followed by `track`, `max_step` and `memory`.
std::vector<ParamSpec> with_linking_params(std::vector<ParamSpec> params);

// The base of an operation that gives ids to what it finds. It reads the linking parameters, and
// saves and loads the linker's state.
class LinkingOperation : public Operation, public IdIssuer {
 public:
  LinkingOperation(const Scene& scene, const Params& params);
  ~LinkingOperation() override;

  StateChange state_change() const override;
  // The linker's state runs to the end of the list, so a stage puts any of its own before it.
  void save_state(std::vector<double>& state) const override;
  void load_state(StateReader state) override;
  void count_with(IdCounter counter) override;

 protected:
  bool tracks() const { return linker_ != nullptr; }
  // Sets the ids, which stay 0 without `track`. Call it once for each frame, from run_cpu() or
  // collect_gpu(), with the detections in an order that depends only on the image.
  void link(std::span<Detection> detections);

 private:
  std::unique_ptr<Linker> linker_;
};

}  // namespace fovea::linking
