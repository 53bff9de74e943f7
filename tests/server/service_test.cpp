#include "daemon/streams/service.hpp"

#include <condition_variable>
#include <future>

#include "bench/sink_metric.hpp"
#include "daemon/formats/image/jpeg.hpp"
#include "daemon/streams/hosted_stream.hpp"
#include "daemon/streams/stream_info.hpp"
#include "pipeline/device_set.hpp"
#include "tests/server/refusal.hpp"

namespace fovea {
namespace {

constexpr std::chrono::seconds kTimeout{60};
constexpr ImageSpec kFrameSpec{PixelFormat::gray8, 40, 20};
constexpr std::uint8_t kLevel = 90;

StreamSettings stream_of(std::string name, std::string uri) {
  return {std::move(name), {std::move(uri)}, {"cpu"}, {{"crop", {{"x", std::int64_t{10}}}}}};
}

// Keeps all that it is sent. Its calls wait until there is something to return.
class FakeSubscriber final : public Subscriber {
 public:
  explicit FakeSubscriber(HostedStream& stream) : subscribers_(*stream.subscribers()) {
    subscribers_.join(*this);
  }
  ~FakeSubscriber() override { subscribers_.leave(*this); }

  v1::ServerMessage next_outcome() { return take(outcomes_); }
  v1::StreamInfo next_info() { return take(infos_).stream_info(); }
  EncodedImage next_image() { return take(images_); }

  void on_outcome(const std::string& /*stream*/, std::uint64_t /*frame_id*/,
                  const SharedMessage& message) override {
    put(outcomes_, parse(message));
  }
  void on_stream_info(const std::string& /*stream*/, const SharedMessage& message) override {
    put(infos_, parse(message));
  }
  void on_image(std::uint32_t /*subscription*/, const EncodedImage& image) override {
    put(images_, image);
  }
  void on_image_error(std::uint32_t /*subscription*/, std::string_view reason) override {
    ADD_FAILURE() << reason;
  }

 private:
  static v1::ServerMessage parse(const SharedMessage& bytes) {
    v1::ServerMessage message;
    EXPECT_TRUE(message.ParseFromString(*bytes));
    return message;
  }

  template <typename T>
  void put(std::deque<T>& queue, T item) {
    const std::lock_guard lock(mutex_);
    queue.push_back(std::move(item));
    arrived_.notify_all();
  }

  template <typename T>
  T take(std::deque<T>& queue) {
    std::unique_lock lock(mutex_);
    if (!arrived_.wait_for(lock, kTimeout, [&] { return !queue.empty(); })) {
      throw Error("nothing arrived");
    }
    T item = std::move(queue.front());
    queue.pop_front();
    return item;
  }

  SubscriberList& subscribers_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<v1::ServerMessage> outcomes_;
  std::deque<v1::ServerMessage> infos_;
  std::deque<EncodedImage> images_;
};

v1::Image fields_of(const EncodedImage& image) {
  v1::Image fields;
  EXPECT_TRUE(fields.ParseFromString(image.fields));
  return fields;
}

class PushedStreamTest : public testing::Test {
 protected:
  void push(std::uint64_t id, const ImageSpec& spec = kFrameSpec) {
    const auto layout = ImageLayout::packed(spec);
    const auto bytes = std::make_shared<std::vector<std::byte>>(layout.bytes, std::byte{kLevel});
    stream.source().push({{.id = id, .capture_time_ns = 1234, .sender = sender.id()},
                          layout.view(std::as_const(*bytes).data()),
                          bytes});
  }

  void subscribe(const Subscriber& subscriber, std::uint32_t id, const ImageForm& form) {
    stream.subscribers()->subscribe_images(subscriber, id, {stream.find_output(""), form});
  }

  // The revision, or the error.
  std::string change_crop(const ParamMap& params) {
    const auto answer = std::make_shared<std::promise<std::string>>();
    stream.stages().change_params(
        "crop", params, [answer](std::uint64_t revision, std::string_view error) {
          answer->set_value(error.empty() ? std::to_string(revision) : std::string(error));
        });
    return answer->get_future().get();
  }

  DeviceSet devices;
  Service service{{stream_of("main", "push:")}, devices};
  HostedStream& stream = *service.find("main");
  FakeSubscriber sender{stream};
  FakeSubscriber viewer{stream};
};

TEST_F(PushedStreamTest, TheSenderGetsEachResultOnceHoweverItSubscribes) {
  push(50);
  const v1::Result result = sender.next_outcome().result();
  EXPECT_EQ(result.frame_id(), 50U);
  EXPECT_EQ(result.capture_time_ns(), 1234);

  for (const std::uint32_t id : {1, 2}) {
    stream.subscribers()->subscribe_results(sender, id, 0);
    stream.subscribers()->subscribe_results(viewer, id, 0);
  }
  for (const std::uint64_t id : {7, 7, 3}) push(id);
  for (const std::uint64_t id : {7, 7, 3}) {
    EXPECT_EQ(sender.next_outcome().result().frame_id(), id);
    EXPECT_EQ(viewer.next_outcome().result().frame_id(), id);
  }
}

TEST_F(PushedStreamTest, AFrameThatSuitsNoStageIsLostToItsSenderAlone) {
  stream.subscribers()->subscribe_results(viewer, 1, 0);
  push(1, {PixelFormat::gray8, 4, 4});
  push(2);
  const v1::FrameLost lost = sender.next_outcome().frame_lost();
  EXPECT_EQ(lost.frame_id(), 1U);
  EXPECT_TRUE(mentions(lost.reason(), "crop"));
  EXPECT_EQ(viewer.next_outcome().result().frame_id(), 2U);
  EXPECT_TRUE(service.problems().empty());
}

TEST_F(PushedStreamTest, FramesThatOverflowTheBacklogAreDroppedNotFailed) {
  // The source's thread frees this frame after submitting it, and is held up there.
  std::promise<void> release;
  const Image first(kFrameSpec);
  stream.source().push(
      {{.sender = sender.id()},
       first.view(),
       {&first, [released = release.get_future().share()](const Image*) { released.wait(); }}});
  ASSERT_TRUE(sender.next_outcome().has_result());

  constexpr std::uint64_t kBacklogFrames = 64;
  for (std::uint64_t id = 1; id <= kBacklogFrames + 2; ++id) push(id);
  for (const std::uint64_t id : {1, 2}) {
    const v1::FrameLost lost = sender.next_outcome().frame_lost();
    EXPECT_EQ(lost.frame_id(), id);
    EXPECT_TRUE(mentions(lost.reason(), "backlog_frames"));
  }
  EXPECT_EQ(stream.pipeline().counters().submitted, 1U);
  EXPECT_EQ(stream.totals().dropped_queue_full, 2U);
  EXPECT_EQ(stream.monitor().status().lost_at_source, 0U);
  release.set_value();
}

TEST_F(PushedStreamTest, RequestsThatComeToTheSameImageShareOneEncode) {
  subscribe(sender, 1, {.max_width = 15});
  subscribe(viewer, 1, {.max_width = 100, .max_height = 10});
  push(0);
  const EncodedImage image = viewer.next_image();
  EXPECT_EQ(sender.next_image().owner, image.owner);
  EXPECT_EQ(jpegs_encoded(stream), 1);
  EXPECT_EQ(JpegDecoder().read_spec(std::as_bytes(std::span(image.data))),
            (ImageSpec{PixelFormat::gray8, 15, 10}));

  // Halved, after a crop from x = 10.
  const v1::Image fields = fields_of(image);
  EXPECT_EQ(std::vector(fields.transform().begin(), fields.transform().end()),
            (std::vector<double>{2, 0, 10.5, 0, 2, 0.5, 0, 0, 1}));
}

TEST_F(PushedStreamTest, RawImagesHaveNoPadding) {
  for (const int width : {30, 6}) {
    subscribe(viewer, 1, {.encoding = ImageEncoding::raw, .max_width = width});
    push(0);
    const EncodedImage image = viewer.next_image();
    EXPECT_EQ(fields_of(image).strides().at(0), static_cast<std::uint32_t>(width));
    EXPECT_EQ(image.data, std::string(width * width * 2 / 3, kLevel));
    stream.subscribers()->unsubscribe(viewer, 1);
  }
}

TEST_F(PushedStreamTest, EveryFormatCanBeShownAsAJpegAtAnySize) {
  for (const int width : {0, 7}) {
    stream.subscribers()->subscribe_images(viewer, 1, {"source", {.max_width = width}});
    for (const FormatInfo& format : all_formats()) {
      push(0, {format.format, 21, 9});
      const EncodedImage image = viewer.next_image();
      EXPECT_EQ(JpegDecoder().read_spec(std::as_bytes(std::span(image.data))).height,
                width == 0 ? 9 : 3)
          << format.name;
    }
    stream.subscribers()->unsubscribe(viewer, 1);
  }
}

TEST_F(PushedStreamTest, AChangeIsAnnouncedAndARefusedOneLeavesThePlan) {
  subscribe(viewer, 1, {.encoding = ImageEncoding::raw});
  push(0);
  EXPECT_EQ(fields_of(viewer.next_image()).width(), 30U);
  EXPECT_TRUE(mentions(change_crop({{"x", std::int64_t{400}}}), "crop"));
  EXPECT_EQ(change_crop({{"height", std::int64_t{5}}}), "2");

  v1::StreamInfo info;
  while (info.revision() < 2) info = viewer.next_info();
  EXPECT_EQ(info.outputs().at(1).height(), 5U);
  push(1);
  const v1::Image image = fields_of(viewer.next_image());
  EXPECT_EQ(image.revision(), 2U);
  EXPECT_EQ(image.width(), 30U);
}

TEST_F(PushedStreamTest, UnknownNamesGetTheNearestOne) {
  EXPECT_TRUE(is_refused([&] { service.find("mian"); }, "did you mean 'main'"));
  EXPECT_TRUE(is_refused([&] { stream.find_output("sorce"); }, "did you mean 'source'"));
}

TEST(Service, AStreamThatCannotStartFailsAlone) {
  DeviceSet devices;
  const Service service({stream_of("broken", "no-such-file.y4m"),
                         stream_of("bars", "synthetic:bars?width=32&height=32&fps=200")},
                        devices);
  ASSERT_EQ(service.problems().size(), 1U);
  EXPECT_TRUE(mentions(service.problems()[0], "no-such-file.y4m"));
  HostedStream& broken = *service.find("broken");
  v1::StreamInfo info;
  describe(broken, info);
  EXPECT_EQ(info.state(), v1::STREAM_STATE_FAILED);
  EXPECT_TRUE(
      is_refused([&] { broken.stages().change_params("crop", {}, {}); }, "no-such-file.y4m"));

  HostedStream& bars = *service.find("bars");
  EXPECT_TRUE(is_refused([&] { bars.source().push({}); }, "takes no pushed frames"));
  FakeSubscriber viewer(bars);
  bars.subscribers()->subscribe_results(viewer, 1, 0);
  EXPECT_EQ(viewer.next_outcome().result().stream(), "bars");
}

TEST(Service, ChangesWaitForThoseOfTheirOwnStreamAlone) {
  std::promise<std::uint64_t> behind;
  std::promise<std::uint64_t> beside;
  const auto keep_in = [](std::promise<std::uint64_t>& answer) {
    return [&answer](std::uint64_t revision, std::string_view) { answer.set_value(revision); };
  };
  DeviceSet devices;
  const Service service({stream_of("slow", "push:"), stream_of("quick", "push:")}, devices);
  std::promise<void> release;
  service.find("slow")->stages().change_params(
      "crop", {}, [released = release.get_future().share()](std::uint64_t, std::string_view) {
        released.wait();
      });
  service.find("slow")->stages().change_params("crop", {}, keep_in(behind));
  service.find("quick")->stages().change_params("crop", {}, keep_in(beside));

  EXPECT_EQ(beside.get_future().wait_for(kTimeout), std::future_status::ready);
  auto second = behind.get_future();
  EXPECT_EQ(second.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
  release.set_value();
  EXPECT_EQ(second.get(), 3U);
}

TEST(Service, OnlyAnAlwaysStreamIsProcessedWithNobodyWatching) {
  DeviceSet devices;
  std::vector settings(2, stream_of("lazy", "synthetic:bars?width=32&height=32&frames=4"));
  settings[1].name = "always";
  settings[1].always = true;
  const Service service(settings, devices);
  for (const auto& stream : service.streams()) {
    FakeSubscriber member(*stream);
    while (member.next_info().state() != v1::STREAM_STATE_ENDED) continue;
    EXPECT_EQ(stream->totals().published, 4U);
    // The last frame is kept for those who look later.
    EXPECT_EQ(stream->monitor().status().latency.count, stream->name() == "always" ? 4U : 1U);
  }
  EXPECT_TRUE(service.problems().empty());
}

}  // namespace
}  // namespace fovea
