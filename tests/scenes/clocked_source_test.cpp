// The synthetic and n-body sources, opened by their URIs and run through a real stream.
#include <gmock/gmock.h>
#include <unistd.h>

#include <chrono>
#include <fstream>

#include "base/error.hpp"
#include "daemon/sources/source.hpp"
#include "eval/basic_source_output.hpp"
#include "kernels/nbody/tables.hpp"
#include "kernels/spots/tables.hpp"
#include "pipeline/device_set.hpp"
#include "tests/support/collector.hpp"

namespace fovea {
namespace {

// Runs a source to its end. Nobody watches the frames from `first_unwatched` to `end_unwatched`.
class SourceRun : private BasicSourceOutput {
 public:
  explicit SourceRun(const SourceSpec& spec, SourceMode mode = SourceMode::batch,
                     std::uint64_t first_unwatched = 0, std::uint64_t end_unwatched = 0)
      : source_(open_source(spec, mode)),
        stream_({.name = "main", .generator = source_->generator()}, devices_.open({"cpu"}),
                collector_),
        first_unwatched_(first_unwatched),
        end_unwatched_(end_unwatched) {
    source_->run(*this);
    stream_.drain();
  }

  const std::vector<test::KeptResult>& results() const { return collector_.results; }

 private:
  Frame acquire(const ImageSpec& spec) override { return stream_.acquire(spec); }
  Frame acquire_tick() override { return stream_.acquire_tick(); }
  void submit(Frame frame) override { stream_.submit(std::move(frame)); }
  bool watched() const override {
    const std::uint64_t id = stream_.counters().submitted;
    return id < first_unwatched_ || id >= end_unwatched_;
  }
  void report_loss(const FrameInfo& /*frame*/, std::string_view reason) override {
    ADD_FAILURE() << reason;
  }

  DeviceSet devices_;
  test::Collector collector_;
  std::unique_ptr<Source> source_;
  Stream stream_;
  std::uint64_t first_unwatched_;
  std::uint64_t end_unwatched_;
};

TEST(ClockedSource, IsFiniteInABatchAndEndlessWhenServed) {
  for (const std::string kind : {"synthetic:eye", "synthetic:spots", "synthetic:arena",
                                 "synthetic:bars", "nbody:", "nbody:disc", "nbody:collision"}) {
    const SourceSpec spec{kind + "?width=32&height=24"};
    EXPECT_EQ(open_source(spec, SourceMode::batch)->traits().frame_count, 100) << kind;
    EXPECT_EQ(open_source(spec, SourceMode::served)->traits().frame_count, std::nullopt) << kind;
  }
}

TEST(ClockedSource, KeepsItsPaceAndSkipsPaintingWhileUnwatched) {
  const auto start = std::chrono::steady_clock::now();
  const SourceRun run({"synthetic:spots?frames=5&fps=50&count=3&radius=4"}, SourceMode::served, 1,
                      4);
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(80));
  ASSERT_EQ(run.results().size(), 2);
  const FrameInfo& last = run.results()[1].frame;
  EXPECT_EQ(last.id, 4);
  EXPECT_EQ(last.media_time_ns, 80'000'000);
  ASSERT_EQ(last.tables.at(0).rows(), 3);
  EXPECT_DOUBLE_EQ(read_spots(last.tables[0])[0].radius, 4);
}

TEST(ClockedSource, DozesWhenLongUnwatchedAndKeepsItsCount) {
  const SourceRun run({"synthetic:bars?frames=90&fps=100&width=8&height=8"}, SourceMode::served, 0,
                      62);
  ASSERT_FALSE(run.results().empty());
  const std::uint64_t first_id = run.results().front().frame.id;
  EXPECT_GT(first_id, 62);
  EXPECT_LT(first_id, 72);
  EXPECT_EQ(run.results().size(), 90 - first_id);
  EXPECT_EQ(run.results().back().frame.media_time_ns, 890'000'000);
}

TEST(NbodySource, RestsWhileUnwatched) {
  const SourceRun run({"nbody:disc?bodies=20&steps=3&frames=6"}, SourceMode::batch, 2, 5);
  ASSERT_EQ(run.results().size(), 3);
  EXPECT_EQ(run.results()[2].frame.id, 5);
  EXPECT_EQ(read_bodies(run.results()[2].tables.at(0)).step, 6);
  EXPECT_EQ(read_positions(run.results()[2].tables.at(0)).size(), 60);
}

TEST(NbodySource, StartsFromAFileBesideItsConfig) {
  const std::filesystem::path folder = testing::TempDir();
  const std::string name = fmt::format("pair-{}.csv", getpid());
  std::ofstream(folder / name) << "x,y,mass\n-1,0,2\n1,0,3\n";
  const SourceRun run({"nbody:" + name + "?softening=0&frames=1", {}, folder});
  std::filesystem::remove(folder / name);
  const std::span positions = read_positions(run.results().at(0).tables.at(0));
  EXPECT_THAT(std::vector(positions.begin(), positions.end()),
              testing::ElementsAre(-1, 0, 0, 1, 0, 0));
  EXPECT_NEAR(read_bodies(run.results()[0].tables.at(0)).total_energy, -3, 1e-5);
}

TEST(ClockedSource, BadRequestsNameTheFix) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"nbody:disk", "did you mean 'disc'?"},
      {"nbody:absent.csv", "there is no file absent.csv"},
      {"synthetic:spots?sigma=2&radius=3", "either 'sigma' or 'radius'"},
      {"synthetic:spots?peak=4000", "format=gray16"},
      {"synthetic:eye?blink_interval=0.1", "at least 0.5 seconds"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { check_source({bad.first}); },
                testing::ThrowsMessage<SettingError>(testing::HasSubstr(bad.second)));
  }
}

}  // namespace
}  // namespace fovea
