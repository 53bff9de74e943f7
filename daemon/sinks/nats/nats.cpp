#include <algorithm>

#include "base/rate_limiter.hpp"
#include "daemon/formats/preview/image_encoder.hpp"
#include "daemon/formats/prometheus/metrics.hpp"
#include "daemon/sinks/nats/frame_link.hpp"
#include "daemon/transports/nats/nats_subject.hpp"

namespace fovea {
namespace {

constexpr double kMaxPublishRate = 1e6;

ImageForm form_of(const Params& params) {
  return {.encoding = params.choice<ImageEncoding>("encoding"),
          .max_width = static_cast<int>(params.integer("max_width")),
          .max_height = static_cast<int>(params.integer("max_height")),
          .quality = static_cast<int>(params.integer("quality"))};
}

class NatsSink final : public Sink {
 public:
  NatsSink(const SinkRequest& request, const SinkContext& context)
      : link_(static_cast<FrameLink&>(*context.service)),
        stage_(find_output(request.stages, request.params.text("stage"))),
        form_(form_of(request.params)),
        rate_(request.params.number("max_rate")),
        publisher_(std::make_shared<FramePublisher>(request.stream, request.params.text("subject"),
                                                    form_.encoding == ImageEncoding::raw,
                                                    [&link = link_] { link.wake(); })),
        encoder_(request.stream, *publisher_, context.encoders) {
    encoder_.use_device(context.device);
  }

  void start() override { link_.add(publisher_); }

  void add_demand(const PlanInfo& plan, const FrameInfo& frame, Demand& demand) override {
    const auto output = std::ranges::find(plan.outputs, stage_, &OutputInfo::name);
    if (output == plan.outputs.end()) {
      return publisher_->send_image_error({},
                                          fmt::format("a change took away the stage '{}'", stage_));
    }
    const ImageOrder order{.output = static_cast<std::size_t>(output - plan.outputs.begin()),
                           .form = form_};
    demand.subscribed.images.set(order.output);
    if (rate_.pass(Clock::now()))
      pending_.push_back({&frame, order, encoder_.add_demand({&order, 1}, plan, demand)});
  }

  void write(const SinkFrame& frame) override {
    if (pending_.empty() || pending_.front().frame != &frame.frame) return;
    Pending pending = std::move(pending_.front());
    pending_.erase(pending_.begin());
    encoder_.fill({&pending.order, 1}, pending.captures, frame, nullptr);
  }

  void skip(const FrameInfo& frame, Skip why, std::string_view /*reason*/) override {
    if (why == Skip::failed)
      std::erase_if(pending_, [&](const Pending& one) { return one.frame == &frame; });
  }

  void close() override { encoder_.stop(); }
  void trim() override { encoder_.trim_memory(); }

  SinkStatus status() const override {
    const FramePublisher::Counts counts = frame_counts();
    return {.problem = publisher_->problem(),
            .frames = counts.sent,
            .bytes = counts.sent_bytes,
            .lost_to_backlog = counts.dropped_slow,
            .lost_to_errors =
                counts.dropped_disconnected + counts.dropped_too_large + counts.dropped_forbidden};
  }

  void add_metrics(Metrics& metrics, const Labels& stream) const override {
    const FramePublisher::Counts counts = frame_counts();
    metrics.counter("fovea_nats_frames_sent_total", "Frames published to NATS.")
        .add(stream, counts.sent);
    metrics.counter("fovea_nats_frame_bytes_sent_total", "The bytes of those.")
        .add(stream, counts.sent_bytes);
    metrics
        .counter("fovea_nats_frames_dropped_total",
                 "Frames that were made for NATS and not published.")
        .add(stream.with("reason", "slow"), counts.dropped_slow)
        .add(stream.with("reason", "disconnected"), counts.dropped_disconnected)
        .add(stream.with("reason", "too_large"), counts.dropped_too_large)
        .add(stream.with("reason", "forbidden"), counts.dropped_forbidden);
  }

 private:
  struct Pending {
    const FrameInfo* frame = nullptr;
    ImageOrder order;
    std::vector<DeviceCapture> captures;
  };

  FramePublisher::Counts frame_counts() const {
    FramePublisher::Counts counts = publisher_->counts();
    counts.dropped_slow += encoder_.count_skipped();
    return counts;
  }

  FrameLink& link_;
  const std::string stage_;
  const ImageForm form_;
  RateLimiter rate_;
  const std::shared_ptr<FramePublisher> publisher_;
  ImageEncoder encoder_;
  std::vector<Pending> pending_;  // The frames in flight that are due, oldest first.
};

std::vector<Resource> nats_resources(const SinkRequest& request) try {
  const std::string& subject = request.params.text("subject");
  check_frame_subject(subject);
  return {{Resource::Kind::subject, subject, subject}};
} catch (const UsageError& error) {
  throw SettingError("subject", error.what());
}

void check_nats(const SinkRequest& request) {
  find_output(request.stages, request.params.text("stage"), "stage");
  if (request.spec.params.contains("quality") &&
      form_of(request.params).encoding != ImageEncoding::jpeg) {
    throw SettingError("quality",
                       R"(raw frames have no quality; add encoding = "jpeg", or leave it out)");
  }
}

}  // namespace

SinkType nats_sink() {
  return {
      .name = "nats",
      .help = "Publishes one of the stream's images on NATS, for another daemon's nats: source.",
      .params = {ParamSpec::text("subject", "", "The NATS subject, such as fovea.frames.door."),
                 ParamSpec::text("stage", std::string(kSourceName),
                                 "The stage whose image is published, or source."),
                 // In the order of ImageEncoding.
                 ParamSpec::choice("encoding", {"raw", "jpeg"}, "How the pixels are encoded."),
                 ParamSpec::integer("quality", ImageForm::kDefaultQuality, 1,
                                    ImageForm::kMaxQuality, "The JPEG quality."),
                 ParamSpec::integer("max_width", 0, 0, kMaxImageSide,
                                    "A wider image is scaled down; 0 for no limit."),
                 ParamSpec::integer("max_height", 0, 0, kMaxImageSide,
                                    "A taller image is scaled down; 0 for no limit."),
                 ParamSpec::number("max_rate", 0, 0, kMaxPublishRate,
                                   "The most frames per second; 0 for no limit.")},
      .key = "publish",
      .failure = "is not being published",
      .resources = nats_resources,
      .check = check_nats,
      .open = [](const SinkRequest& request, const SinkContext& context) -> std::unique_ptr<Sink> {
        return std::make_unique<NatsSink>(request, context);
      },
      .start_service = [](const HostSettings& host) -> std::unique_ptr<SinkService> {
        return std::make_unique<FrameLink>(host.nats, fmt::format("fovea {} frames", host.node));
      },
  };
}

}  // namespace fovea
