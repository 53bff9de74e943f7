#pragma once

#include <array>
#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "daemon/formats/recording/comparison.hpp"
#include "daemon/formats/recording/hole_finder.hpp"
#include "daemon/sinks/sink.hpp"
#include "fovea/v1/result.pb.h"
#include "pipeline/device_info.hpp"

namespace fovea {

// What the recording says of one frame.
struct Expectation {
  std::uint64_t ticket = 0;  // The frame carries it as FrameInfo::sender.
  std::shared_ptr<const std::vector<StageSpec>> stages;
  v1::Result result;
  std::optional<v1::Digests> digests;
  // The stages that this release measures with in another way than the one that recorded them.
  std::set<std::string> revised_stages;
};

// Holds each replayed frame against the recording, and prints the verdict at the end.
class Verifier final : public Sink {
 public:
  // If `must_match`, close() throws Error for a difference or a hole. It alone reads `holes`.
  Verifier(const v1::Setup& recorded, const recording::HoleFinder& holes, const DeviceInfo& device,
           bool must_match);

  // For the source's thread, before it submits the frame.
  void expect(Expectation expectation);

  void add_demand(const PlanInfo& plan, const FrameInfo& frame, Demand& demand) override;
  void write(const SinkFrame& result) override;
  void close() override;

 private:
  struct Differences {
    std::uint64_t frames = 0;
    std::string first;

    void add(std::uint64_t frame_id, const std::optional<recording::Difference>& difference);
  };

  // Sums over the frames of one stage's main table, in the recording and then in the replay.
  struct Totals {
    std::shared_ptr<const TableSpec> table;
    std::array<double, 2> rows{};
    std::array<double, 2> confidence{};
    double shared_rows = 0;
    double distance = 0;

    void add(const Table* recorded, const Table* replayed);
    std::string describe(std::uint64_t frames) const;
  };

  Expectation take_expectation(std::uint64_t ticket);
  std::vector<Table> recorded_tables(const Expectation& expected, const FrameResult& result);
  void tally(const recording::Outcome& recorded, const recording::Outcome& replayed);
  bool compared_any() const { return saw_tables_ || compared_images_ > 0; }
  std::string describe_totals() const;
  std::string describe_match() const;
  std::string describe_revisions() const;

  const recording::HoleFinder& holes_;
  const std::string recorded_device_;
  const Match match_;
  const bool must_match_;

  std::mutex mutex_;
  std::deque<Expectation> expected_;

  std::shared_ptr<const std::vector<StageSpec>> stages_;  // As last recorded, with their tables.
  TableSpecs specs_;
  v1::Digests digests_;
  std::uint64_t frames_ = 0;
  std::uint64_t compared_images_ = 0;
  bool saw_tables_ = false;
  bool skipped_tables_ = false;
  bool saw_other_stages_ = false;
  Differences in_anything_;
  Differences in_tables_;
  std::set<std::string> revised_stages_;
  Differences in_unrevised_tables_;
  std::map<std::string, Totals> totals_;  // By stage.
};

}  // namespace fovea
