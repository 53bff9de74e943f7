#include <atomic>
#include <map>

#include "daemon/formats/messages/carried_markers.hpp"
#include "daemon/formats/recording/format.hpp"
#include "daemon/sinks/queued_sink.hpp"
#include "daemon/sinks/table/table_writer.hpp"
#include "daemon/sinks/table/video_columns.hpp"

namespace fovea {
namespace {

// What a queued result takes besides its bytes.
constexpr std::uint64_t kItemOverheadBytes = 128;

// The tables that go on from one input of a batch to the next, by their paths.
struct CombinedTables final : SinkService {
  void stop() override {
    for (const auto& [path, writer] : std::exchange(writers, {})) writer->finish();
  }

  std::map<std::filesystem::path, std::shared_ptr<TableWriter>> writers;
};

void parse_result(const SharedMessage& message, v1::Result& result) {
  const std::string_view bytes = result_bytes(message);
  result.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

class TableSink final : public QueuedSink {
 public:
  TableSink(const SinkRequest& request, const SinkContext& context)
      : QueuedSink(request),
        setup_(context.setup),
        is_live_(request.timing == Timing::live),
        update_setup_(context.update_setup),
        path_(request, true),
        writer_(std::make_shared<TableWriter>(request, context.is_restart)) {
    // Whoever reads a served stream's standard output wants each line at once.
    if (!is_live_ || !path_.is_standard_output()) picture_logs_ = context.picture_logs;
    is_combined_ = request.timing == Timing::batch && !path_.has("{input}");
    if (!is_combined_) return;
    auto& writers = static_cast<CombinedTables&>(*context.service).writers;
    writer_ = writers.try_emplace(path_.expand(), writer_).first->second;
  }
  ~TableSink() override { stop_thread(); }

  void add_demand(const PlanInfo& /*plan*/, const FrameInfo& /*frame*/, Demand& demand) override {
    demand.tables = true;
  }

  void write(const SinkFrame& frame) override {
    if (!format_ || format_->settings().setup.revision() != frame.plan.revision ||
        format_->settings().stages != frame.plan.stages) {
      format_ = make_format(frame);
    }
    queue_row(frame, format_);
  }

  // Only a frame shows all that the source adds to the columns.
  void write_markers(const SinkFrame& frame) override {
    queue_row(frame, format_ ? format_ : make_format(frame));
  }
  bool has_room_for_markers() override { return !is_overfull() && !has_many_unwritten_; }

  bool can_start_late() const override { return true; }
  bool is_done() const override { return !writer_->has_reader(); }

 private:
  class RowEncoder final : public Encoder {
   public:
    explicit RowEncoder(TableSink& sink)
        : sink_(sink), videos_(sink.videos(), sink.path_.expand().parent_path()) {}

    void encode(const Item& item) override {
      parse_result(std::static_pointer_cast<const std::string>(item.content), result_);
      format_of(item)->format(result_, videos_.of(item.sequence), rows_);
    }
    Written write(const Item& item) override {
      auto message = std::static_pointer_cast<const std::string>(item.content);
      if (!sink_.unwritten_.empty()) {
        message = sink_.unwritten_.move_into(std::move(message));
        encode({.content = message, .settings = item.settings, .sequence = item.sequence});
      }
      try {
        const std::uint64_t bytes = sink_.writer_->write(rows_, format_of(item), item.time);
        sink_.has_many_unwritten_ = false;
        return {bytes, sink_.writer_->path()};
      } catch (const std::exception&) {
        sink_.unwritten_.take_from(message);
        sink_.has_many_unwritten_ = sink_.unwritten_.is_full();
        throw;
      }
    }

   private:
    static std::shared_ptr<const TableFormat> format_of(const Item& item) {
      return std::static_pointer_cast<const TableFormat>(item.settings);
    }

    TableSink& sink_;
    VideoCells videos_;
    v1::Result result_;
    TableRows rows_;
  };

  std::shared_ptr<const TableFormat> make_format(const SinkFrame& frame) const {
    TableSettings settings{frame.plan.stages, setup_};
    update_setup_(settings.setup, frame.plan.revision);
    recording::fill_setup(settings.setup, frame, false);
    v1::Result first;
    parse_result(frame.message(), first);
    return std::make_shared<TableFormat>(path_, std::move(settings), first,
                                         video_column_names(videos().size()));
  }

  void queue_row(const SinkFrame& frame, std::shared_ptr<const TableFormat> format) {
    const SharedMessage& message = frame.message();
    const std::uint64_t bytes = message->size() + kItemOverheadBytes;
    const bool must_keep = is_live_ && !frame.frame.markers.empty();
    if (must_keep || reserve(bytes)) enqueue(frame, {message, std::move(format), bytes});
  }

  std::unique_ptr<Encoder> make_encoder() override { return std::make_unique<RowEncoder>(*this); }

  PictureLogs videos() const { return picture_logs_ ? *picture_logs_ : PictureLogs(); }

  // A row names its picture only once that is in the file, whatever happens afterwards.
  bool is_ready(std::uint64_t sequence) override {
    stalls_.resize(videos().size());
    bool is_ready = true;
    bool has_stall = false;
    for (auto stall = stalls_.begin(); const auto& log : videos()) {
      StallWatch& watch = *stall++;
      if (log->is_settled(sequence)) continue;
      const bool has_stalled = is_live_ && watch.has_stalled(*log);
      has_stall |= has_stalled;
      is_ready &= has_stalled;
    }
    if (!std::exchange(has_stall_, has_stall) && has_stall) {
      spdlog::warn("a video has stalled, so '{}' goes on without naming its frames",
                   writer_->path());
    }
    return is_ready;
  }

  void finish_files() override {
    if (is_live_ && !unwritten_.empty()) {
      spdlog::error("stream {}: '{}' lacks its last markers", setup_.stream(), writer_->path());
    }
    if (!is_combined_) writer_->finish();
  }

  const v1::Setup& setup_;
  const bool is_live_;
  const decltype(SinkContext::update_setup) update_setup_;
  const PathTemplate path_;
  std::shared_ptr<TableWriter> writer_;
  bool is_combined_ = false;
  decltype(SinkContext::picture_logs) picture_logs_;  // Null if it has no video columns.
  std::shared_ptr<const TableFormat> format_;         // The stream's thread's own.
  CarriedMarkers unwritten_;  // Of rows whose write failed. The sink's thread's own.
  std::atomic<bool> has_many_unwritten_ = false;

  // The sink's thread's own.
  std::vector<StallWatch> stalls_;
  bool has_stall_ = false;
};

std::vector<Resource> table_resources(const SinkRequest& request) {
  const PathTemplate path(request, true);
  std::vector<Resource> resources{path.resource(kSourceName)};
  if (!path.has("{stage}")) return resources;
  for (const StageSpec& stage : request.stages) resources.push_back(path.resource(stage.name));
  return resources;
}

void check_table(const SinkRequest& request) {
  const PathTemplate path(request, true);
  const std::string extension = extension_of(path.expand());
  if (extension != ".csv" && extension != ".jsonl" && !path.is_standard_output()) {
    throw SettingError("path",
                       fmt::format("cannot write results to '{}': the name must end in .jsonl "
                                   "or .csv, or be - for standard output",
                                   request.params.text("path")));
  }
  if (path.has("{stage}") && extension != ".csv") {
    throw SettingError("path", "{stage} is for CSV; each line of JSON Lines holds all the stages");
  }
  std::vector<std::filesystem::path> files;
  if (request.timing == Timing::batch) files = earlier_stage_tables(path);
  for (const Resource& resource : table_resources(request)) {
    files.emplace_back(resource.name);
    if (has_foreign_settings(resource.name)) files.push_back(settings_path(resource.name));
  }
  check_output_files(request, path, files);
}

}  // namespace

SinkType table_sink() {
  return {
      .name = "table",
      .help = "Writes the results as CSV or JSON Lines, and their settings beside them.",
      .params = FileLimits::params_after({ParamSpec::text(
          "path", "", "A .csv or .jsonl file, or - for JSON Lines on standard output.")}),
      .failure = "is not being saved in full",
      .combines_inputs = true,
      .resources = table_resources,
      .check = check_table,
      .open = [](const SinkRequest& request, const SinkContext& context) -> std::unique_ptr<Sink> {
        return std::make_unique<TableSink>(request, context);
      },
      .start_service = [](const HostSettings&) -> std::unique_ptr<SinkService> {
        return std::make_unique<CombinedTables>();
      },
  };
}

}  // namespace fovea
