#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "base/file.hpp"
#include "base/ordered_tasks.hpp"
#include "base/shared_pool.hpp"
#include "daemon/formats/image/tiff.hpp"
#include "daemon/sources/file/frame_index.hpp"
#include "daemon/sources/file/frame_reader.hpp"
#include "daemon/sources/file/stills_folder.hpp"
#include "daemon/sources/file/stills_opener.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

// Opening a file waits in the pool's queue behind the frames that are being decoded.
constexpr std::size_t kFilesAheadPerCore = 3;

// Makes one time from zero out of the times of a folder's files. Those that continue the file
// before keep their distance from it, and the others follow it by one frame.
class StillsClock {
 public:
  std::int64_t advance(std::optional<double> stated_s, bool begins_file, double period_s) {
    constexpr double kLatestS = 1e9;
    if (time_s_) {
      const bool continues = stated_s && stated_s_ && (!begins_file || stated_s > stated_s_);
      *time_s_ += continues ? *stated_s - *stated_s_ : period_s;
    }
    time_s_ = std::fmax(std::fmin(time_s_.value_or(0), kLatestS), -kLatestS);
    stated_s_ = stated_s;
    return std::llround(std::max(*time_s_, 0.0) * 1e9);
  }

 private:
  std::optional<double> time_s_;
  std::optional<double> stated_s_;
};

struct StillsIndex final : FrameIndex {
  struct Start {
    std::uint64_t frame = 0;
    std::size_t file = 0;
    StillsClock clock;
  };

  std::vector<fs::path> files;
  std::vector<Start> starts;
};

// Names a page in the errors about it.
struct PageName {
  fs::path file;
  std::size_t page = 0;  // From 1.

  DamagedFrame damage(const Error& error) const {
    const std::string name = file.filename().string();
    const std::string quoted = fmt::format("'{}'", file.string());
    const std::string_view reason = error.what();
    if (reason.find(quoted) != std::string_view::npos) return {name, reason};
    const std::string number = page > 1 ? fmt::format(", page {}", page) : "";
    return {name, fmt::format("{}{}: {}", quoted, number, reason)};
  }
};

class StillsReader final : public FrameReader {
 public:
  explicit StillsReader(ReaderOptions options)
      : options_(std::move(options)), files_(list_stills(options_.path)) {
    survey();
    if (files_.front() == options_.path) open_next_file();
  }

  SourceTraits traits() const override { return traits_; }
  std::string warning() const override { return warning_; }

  std::optional<FrameHeader> next() override {
    while (open_.decoder || opened_ < files_.size()) {
      if (!open_.decoder) open_next_file();
      const std::optional<double> stated_s =
          page_ < open_.times_s.size() ? open_.times_s[page_] : std::nullopt;
      ++page_;
      try {
        if (const auto spec = page_ == 1 ? open_.first_page.get() : open_.decoder->next_page()) {
          largest_frame_bytes_ = std::max(largest_frame_bytes_, spec->packed_bytes());
          return FrameHeader{*spec, file().filename().string(), time(stated_s)};
        }
        open_.decoder.reset();
      } catch (const Error& error) {
        time(stated_s);
        throw page_name().damage(error);
      }
    }
    return std::nullopt;
  }

  void read(const ImageView& to) override {
    try {
      open_.decoder->decode(to);
    } catch (const Error& error) {
      throw page_name().damage(error);
    }
  }

  PixelReader detach() override {
    PixelReader decode = open_.decoder->detach_page();
    if (!decode) return {};
    return [decode = std::move(decode), name = page_name()](const ImageView& to) {
      try {
        decode(to);
      } catch (const Error& error) {
        throw name.damage(error);
      }
    };
  }

  std::unique_ptr<FrameIndex> read_index(const std::stop_token& stop) override {
    auto index = std::make_unique<StillsIndex>();
    index->files = files_;
    while (!stop.stop_requested()) {
      const StillsIndex::Start start{index->times_ns.size(), opened_, clock_};
      // Decoding each of a long sequence would take as long as playing it.
      if (!open_.decoder && opened_ < files_.size() && is_one_picture(files_[opened_])) {
        ++opened_;
        page_ = 1;
        index->times_ns.push_back(time(std::nullopt));
      } else if (!index_next_frame(*this, *index)) {
        break;
      }
      if (opened_ == start.file + 1) index->starts.push_back(start);
    }
    return index;
  }

  std::uint64_t jump_towards(const FrameIndex& index, std::uint64_t frame) override {
    const auto& stills = static_cast<const StillsIndex&>(index);
    const auto later =
        std::ranges::upper_bound(stills.starts, frame, {}, &StillsIndex::Start::frame);
    if (later == stills.starts.begin()) return 0;
    const auto& [first_frame, file, clock] = *std::prev(later);
    if (file >= files_.size() || files_[file] != stills.files[file]) {
      throw Error("its files have changed");
    }
    opened_ = file;
    clock_ = clock;
    return first_frame;
  }

 private:
  static bool is_one_picture(const fs::path& file) try {
    const std::string extension = extension_of(file);
    if (extension == ".png") return still_format(file) == StillFormat::png;
    return extension == ".jpg" || extension == ".jpeg";
  } catch (const Error&) {
    return false;
  }

  const fs::path& file() const { return files_[opened_ - 1]; }
  PageName page_name() const { return {file(), page_}; }

  std::optional<std::int64_t> time(std::optional<double> stated_s) {
    if (!has_times_) return std::nullopt;
    return clock_.advance(stated_s, page_ <= 1,
                          1 / traits_.frames_per_second.value_or(kDefaultFramesPerSecond));
  }

  bool may_be_tiff(const fs::path& file) const {
    if (file == options_.path) return true;
    const std::string extension = extension_of(file);
    if (extension == ".png" || extension == ".jpg" || extension == ".jpeg") return false;
    return still_kind(file) == StillKind::native;
  }

  // Counts a file's frames. `stack` is empty for a file that turns out not to be a TIFF.
  std::uint64_t note_surveyed(std::size_t index, std::optional<Stack> stack) {
    if (!stack) {
      extent_.add({});
      return 1;
    }
    for (const StackPlane& plane : stack->planes) extent_.add(plane);
    keep_chosen_planes(*stack, options_.planes);
    return (surveyed_[index] = std::move(*stack)).planes.size();
  }

  // Looks into the TIFFs, so that an open choice stops the source before its first frame.
  void survey() {
    // This must not hold up the start. The rest are checked as their turn comes.
    constexpr std::size_t kMaxSurveyed = 1000;
    std::uint64_t frames = 0;
    std::vector<std::size_t> candidates;
    for (std::size_t index = 0; index < files_.size() && candidates.size() < kMaxSurveyed;
         ++index) {
      if (may_be_tiff(files_[index])) {
        candidates.push_back(index);
      } else {
        frames += note_surveyed(index, std::nullopt);
      }
    }
    const bool is_complete = candidates.size() < kMaxSurveyed;
    frames += survey_stacks(candidates);
    extent_.require_choice(options_.planes, options_.path);
    if (is_complete) {
      extent_.require_presence(options_.planes, options_.path);
      traits_.frame_count = frames;
    }
    traits_.parallel_frames = static_cast<int>(std::min<std::uint64_t>(frames, usable_cores()));
    find_rate(frames);
    if (files_.size() == 1 && !surveyed_.empty() && surveyed_[0].lacks_time_points) {
      warning_ = "some of its time points are in other files; name their folder instead";
    }
  }

  // Returns how many frames those files have.
  std::uint64_t survey_stacks(const std::vector<std::size_t>& indices) {
    const auto read_stack = [this](std::size_t index) -> std::optional<Stack> {
      if (still_format(files_[index]) != StillFormat::tiff) return std::nullopt;
      return read_tiff_stack(files_[index], options_.planes.z.has_value());
    };
    std::uint64_t frames = 0;
    OrderedTasks<std::optional<Stack>> stacks(ahead_.capacity());
    std::size_t posted = indices.size() > 1 ? 0 : indices.size();
    for (const std::size_t index : indices) {
      while (!stacks.full() && posted < indices.size()) {
        stacks.post([read_stack, next = indices[posted++]] { return read_stack(next); });
      }
      try {
        frames += note_surveyed(index, stacks.empty() ? read_stack(index) : stacks.take());
      } catch (const Error&) {
        ++frames;  // It is reported when its turn comes.
      }
    }
    return frames;
  }

  // There is one only if all of the `frames` have times.
  void find_rate(std::uint64_t frames) {
    std::optional<double> interval_s;
    std::optional<double> last_s;
    std::uint64_t timed = 0;
    double span_s = 0;
    int steps = 0;
    for (const auto& [index, stack] : surveyed_) {
      for (const StackPlane& plane : stack.planes) {
        if (!plane.time_s) break;
        ++timed;
        if (!interval_s) interval_s = stack.interval_s;
        if (last_s && plane.time_s > last_s) {
          span_s += *plane.time_s - *last_s;
          ++steps;
        }
        last_s = plane.time_s;
      }
    }
    has_times_ = steps > 0 || interval_s;
    const double rate = steps > 0 ? steps / span_s : 1 / interval_s.value_or(1);
    if (has_times_ && timed == frames && std::isnormal(rate)) traits_.frames_per_second = rate;
  }

  auto opening(std::size_t index) {
    auto known = surveyed_.extract(index);
    return [this, index,
            stack = known ? std::optional(std::move(known.mapped())) : std::nullopt]() mutable {
      return open_still_file(files_[index], options_, std::move(stack));
    };
  }

  // An open file holds about a frame's bytes at most, so the frames so far bound how many are open.
  void read_ahead() {
    constexpr std::size_t kMaxBytesAhead = std::size_t{128} << 20;
    if (options_.is_paced || largest_frame_bytes_ == 0 || open_.open_time < kMinPoolTaskTime)
      return;
    while (!ahead_.full() && opened_ + ahead_.size() < files_.size() &&
           ahead_.size() * largest_frame_bytes_ < kMaxBytesAhead) {
      ahead_.post(opening(opened_ + ahead_.size()));
    }
  }

  void open_next_file() {
    read_ahead();
    open_ = ahead_.empty() ? opening(opened_)() : ahead_.take();
    ++opened_;
    page_ = 0;
    for (const StackPlane& plane : open_.unsurveyed_planes) extent_.add(plane);
    try {
      if (open_.failure) std::rethrow_exception(open_.failure);
    } catch (const Error& error) {
      time(std::nullopt);
      throw page_name().damage(error);
    }
    extent_.require_choice(options_.planes, options_.path);
  }

  const ReaderOptions options_;
  const std::vector<fs::path> files_;
  std::map<std::size_t, Stack> surveyed_;  // By index in `files_`.
  StackExtent extent_;
  SourceTraits traits_;
  std::string warning_;
  bool has_times_ = false;
  StillsClock clock_;

  std::size_t opened_ = 0;
  OpenedStill open_;
  std::size_t page_ = 0;  // Of the open file, from 1.
  std::size_t largest_frame_bytes_ = 0;
  OrderedTasks<OpenedStill> ahead_{kFilesAheadPerCore * usable_cores()};
};

}  // namespace

std::vector<fs::path> list_stills(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  std::vector<fs::path> stills = list_folder_images(path);
  if (stills.empty()) {
    throw UsageError("the folder '{}' holds no PNG, JPEG or TIFF files, nor other stills",
                     path.string());
  }
  return stills;
}

std::unique_ptr<FrameReader> open_stills_reader(const ReaderOptions& options) {
  return std::make_unique<StillsReader>(options);
}

}  // namespace fovea
