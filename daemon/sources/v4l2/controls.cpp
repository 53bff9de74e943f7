#include "daemon/sources/v4l2/controls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <ranges>

#include "base/text.hpp"

namespace fovea::v4l2 {
namespace {

// V4L2_CID_EXPOSURE_ABSOLUTE counts in 100 us.
constexpr double kExposureUnitsPerMs = 10;

struct Control {
  std::uint32_t id = 0;
  std::string name;
  std::int32_t min = 0;
  std::int32_t max = 0;
  bool is_quantity = false;  // Unlike a menu, it has a nearest value.
};

// "White Balance, Automatic" becomes "white_balance_automatic", as in v4l2-ctl.
std::string plain_name(std::string_view label) {
  std::string name;
  for (const unsigned char letter : label) {
    if (std::isalnum(letter) != 0) {
      name += static_cast<char>(std::tolower(letter));
    } else if (!name.empty() && !name.ends_with('_')) {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return name;
}

bool can_be_set(const v4l2_queryctrl& entry) {
  constexpr std::uint32_t kUnusable =
      V4L2_CTRL_FLAG_DISABLED | V4L2_CTRL_FLAG_READ_ONLY | V4L2_CTRL_FLAG_HAS_PAYLOAD;
  return (entry.flags & kUnusable) == 0 &&
         (entry.type == V4L2_CTRL_TYPE_INTEGER || entry.type == V4L2_CTRL_TYPE_BOOLEAN ||
          entry.type == V4L2_CTRL_TYPE_MENU || entry.type == V4L2_CTRL_TYPE_INTEGER_MENU);
}

std::vector<Control> read_controls(const Camera& camera) {
  std::vector<Control> controls;
  v4l2_queryctrl entry{};
  for (std::uint32_t count = 0; count < kMaxListEntries; ++count) {
    entry = {.id = entry.id | V4L2_CTRL_FLAG_NEXT_CTRL};
    if (camera.try_ioctl(VIDIOC_QUERYCTRL, &entry) != 0) break;
    if (!can_be_set(entry)) continue;
    controls.push_back({entry.id, plain_name(text_of(entry.name)), entry.minimum,
                        std::max(entry.minimum, entry.maximum),
                        entry.type == V4L2_CTRL_TYPE_INTEGER});
  }
  return controls;
}

const Control* find_control(const std::vector<Control>& controls, std::uint32_t id) {
  const auto found = std::ranges::find(controls, id, &Control::id);
  return found == controls.end() ? nullptr : &*found;
}

const Control* find_gain(const std::vector<Control>& controls) {
  const Control* gain = find_control(controls, V4L2_CID_GAIN);
  return gain != nullptr ? gain : find_control(controls, V4L2_CID_ANALOGUE_GAIN);
}

LiveRange range_of(const Camera& camera, const Control& control, std::string name, double units) {
  LiveRange range{std::move(name), control.min / units, control.max / units};
  v4l2_control present{control.id};
  if (camera.try_ioctl(VIDIOC_G_CTRL, &present) == 0) range.value = present.value / units;
  return range;
}

class ControlSetter {
 public:
  // All but the first throw at a value that cannot be set as it was given.
  enum class Mode : std::uint8_t { best_effort, dry_run, exact };

  ControlSetter(const Camera& camera, Mode mode)
      : camera_(camera), mode_(mode), controls_(read_controls(camera)) {}

  void set_all(const ControlRequest& request) {
    if (request.exposure_ms) set_exposure(*request.exposure_ms);
    if (request.gain) set_gain(*request.gain);
    for (const NamedValue& other : request.others) set_named(other);
  }

  // Of what was set in the exact mode.
  void undo() {
    for (v4l2_control& control : std::views::reverse(earlier_values_)) {
      camera_.try_ioctl(VIDIOC_S_CTRL, &control);
    }
  }

  std::vector<std::string> warnings;

 private:
  void set_exposure(double milliseconds) {
    const Control* exposure = find(V4L2_CID_EXPOSURE_ABSOLUTE);
    if (exposure == nullptr) {
      return lacks("exposure_ms", find(V4L2_CID_EXPOSURE) == nullptr
                                      ? ""
                                      : "; its exposure has no unit, so use controls=exposure=N");
    }
    // A camera whose iris is always automatic has only the second of these.
    if (find(V4L2_CID_EXPOSURE_AUTO) != nullptr &&
        write(V4L2_CID_EXPOSURE_AUTO, V4L2_EXPOSURE_MANUAL) != 0 &&
        write(V4L2_CID_EXPOSURE_AUTO, V4L2_EXPOSURE_SHUTTER_PRIORITY) != 0) {
      report("exposure_ms", "its automatic exposure cannot be switched off");
    }
    set(*exposure, "exposure_ms", milliseconds, kExposureUnitsPerMs);
  }

  void set_gain(std::int64_t value) {
    const Control* gain = find_gain(controls_);
    if (gain == nullptr) return lacks("gain");
    if (find(V4L2_CID_AUTOGAIN) != nullptr && write(V4L2_CID_AUTOGAIN, 0) != 0) {
      report("gain", "its automatic gain cannot be switched off");
    }
    set(*gain, "gain", static_cast<double>(value));
  }

  void set_named(const NamedValue& given) {
    const auto control = std::ranges::find(controls_, given.name, &Control::name);
    if (control == controls_.end()) return lacks(given.name);
    set(*control, given.name, static_cast<double>(given.value));
  }

  const Control* find(std::uint32_t id) const { return find_control(controls_, id); }

  // `outcome` says what is done about the problem, where it is not an error.
  void report(std::string_view name, std::string_view problem, std::string_view outcome = "",
              std::string_view hint = "") {
    if (mode_ != Mode::best_effort) {
      throw SettingError(std::string(name),
                         fmt::format("camera {}: {}{}", camera_.path(), problem, hint));
    }
    warnings.push_back(fmt::format("{}{}{}", problem, outcome, hint));
  }

  void lacks(std::string_view name, std::string_view hint = "") {
    report(name, fmt::format("it has no control for '{}'", name), ", which is ignored",
           hint.empty() ? "; `fovea devices` lists its controls" : hint);
  }

  int write(std::uint32_t id, std::int32_t value) {
    if (mode_ == Mode::dry_run) return 0;
    v4l2_control earlier{id};
    if (mode_ == Mode::exact && camera_.try_ioctl(VIDIOC_G_CTRL, &earlier) == 0) {
      earlier_values_.push_back(earlier);
    }
    v4l2_control control{id, value};
    return camera_.try_ioctl(VIDIOC_S_CTRL, &control);
  }

  void set(const Control& control, std::string_view name, double given, double units = 1) {
    const double wanted = std::round(given * units);
    const double allowed = std::clamp<double>(wanted, control.min, control.max);
    const std::string range = fmt::format("{} to {}", control.min / units, control.max / units);
    if (allowed != wanted) {
      report(name, fmt::format("{}={} is outside its range of {}", name, given, range),
             control.is_quantity ? fmt::format("; using {}", allowed / units) : "; it is ignored");
      if (!control.is_quantity) return;
    }
    if (const int error = write(control.id, static_cast<std::int32_t>(allowed))) {
      report(name, fmt::format("it refused {}={}, in its range of {}: {}", name, allowed / units,
                               range, errno_text(error)));
    }
  }

  const Camera& camera_;
  const Mode mode_;
  const std::vector<Control> controls_;
  std::vector<v4l2_control> earlier_values_;
};

NamedValue parse_control(std::string_view pair) {
  std::string_view rest = pair;
  std::string name = plain_name(take_field(rest, '='));
  const auto value = parse_integer<decltype(NamedValue::value)>(trim(rest));
  if (name.empty() || !value) {
    throw SettingError("controls", fmt::format("'controls' must be names with whole numbers, such "
                                               "as \"brightness=140,contrast=20\", not '{}'",
                                               pair));
  }
  return {std::move(name), *value};
}

}  // namespace

std::vector<NamedValue> parse_controls(std::string_view text) {
  std::vector<NamedValue> controls;
  while (!text.empty()) controls.push_back(parse_control(take_field(text, ',')));
  return controls;
}

std::vector<std::string> set_controls(const Camera& camera, const ControlRequest& request) {
  if (!request.exposure_ms && !request.gain && request.others.empty()) return {};
  ControlSetter setter(camera, ControlSetter::Mode::best_effort);
  setter.set_all(request);
  return std::move(setter.warnings);
}

void check_controls(const Camera& camera, const ControlRequest& request) {
  ControlSetter(camera, ControlSetter::Mode::dry_run).set_all(request);
}

void change_controls(const Camera& camera, const ControlRequest& request) {
  ControlSetter setter(camera, ControlSetter::Mode::exact);
  try {
    setter.set_all(request);
  } catch (const SettingError&) {
    setter.undo();
    throw;
  }
}

std::vector<LiveRange> read_live_ranges(const Camera& camera) {
  const std::vector<Control> controls = read_controls(camera);
  std::vector<LiveRange> ranges;
  if (const Control* exposure = find_control(controls, V4L2_CID_EXPOSURE_ABSOLUTE)) {
    ranges.push_back(range_of(camera, *exposure, "exposure_ms", kExposureUnitsPerMs));
  }
  if (const Control* gain = find_gain(controls)) {
    ranges.push_back(range_of(camera, *gain, "gain", 1));
  }
  return ranges;
}

std::vector<std::string> describe_controls(const Camera& camera) {
  std::vector<std::string> lines;
  for (const Control& control : read_controls(camera)) {
    const bool is_exposure = control.id == V4L2_CID_EXPOSURE_ABSOLUTE;
    const auto [name, min, max, value] =
        is_exposure ? range_of(camera, control, "exposure_ms", kExposureUnitsPerMs)
                    : range_of(camera, control, control.name, 1);
    lines.push_back(
        fmt::format("{}{} ({}..{})", name, value ? fmt::format("={}", *value) : "", min, max));
  }
  return lines;
}

}  // namespace fovea::v4l2
