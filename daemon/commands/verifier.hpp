#pragma once

#include <deque>
#include <mutex>

#include "daemon/commands/batch_outputs.hpp"
#include "daemon/recording/comparison.hpp"

namespace fovea {

// What the recording says of one frame.
struct Expectation {
  std::uint64_t ticket = 0;  // The frame carries it as FrameInfo::sender.
  std::shared_ptr<const std::vector<StageSpec>> stages;
  v1::Result result;
  std::optional<v1::Digests> digests;
};

// Holds each replayed frame against the recording, and prints the verdict at the end.
class Verifier final : public BatchOutput {
 public:
  // If `must_match`, finish() throws Error for a difference.
  Verifier(const v1::Setup& recorded, const DeviceInfo& device, bool must_match);

  // For the source's thread, before it submits the frame.
  void expect(Expectation expectation);

  void add_demand(const PlanInfo& plan, Demand& demand) override;
  void write(const FrameResult& result) override;
  void finish() override;

 private:
  // Sums over the frames, of the recording or of the replay.
  struct Totals {
    std::uint64_t pupils = 0;
    double confidence = 0;
    std::uint64_t spots = 0;

    void add(const v1::Result& result);
  };

  Expectation take_expectation(std::uint64_t ticket);
  void tally(const Expectation& expected);
  std::string describe_totals() const;
  std::string describe_match() const;

  const std::string recorded_device_;
  const recording::Match match_;
  const bool must_match_;

  std::mutex mutex_;
  std::deque<Expectation> expected_;

  v1::Result result_;
  v1::Digests digests_;
  std::uint64_t frames_ = 0;
  std::uint64_t differing_frames_ = 0;
  std::uint64_t compared_images_ = 0;
  bool saw_findings_ = false;
  std::string first_difference_;
  Totals recorded_;
  Totals replayed_;
  std::uint64_t shared_pupils_ = 0;
  double pupil_shift_ = 0;
};

}  // namespace fovea
