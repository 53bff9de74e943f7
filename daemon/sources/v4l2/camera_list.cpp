#include "daemon/sources/v4l2/camera_list.hpp"

#include <algorithm>

#include "daemon/sources/v4l2/controls.hpp"
#include "daemon/sources/v4l2/modes.hpp"

namespace fovea::v4l2 {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kColumns = 100;
constexpr std::size_t kLabelColumns = 12;

// In an order that has video2 before video10.
std::vector<std::string> entries_of(const fs::path& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    paths.push_back(entry->path().string());
  }
  std::ranges::sort(paths, [](const std::string& a, const std::string& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
  return paths;
}

// Begins a new line, and wraps between the items.
std::string row(std::string_view label, const std::vector<std::string>& items) {
  std::string text;
  std::size_t column = kColumns;
  for (const std::string& item : items) {
    if (!text.empty()) text += ',';
    column += std::string_view(", ").size() + item.size();
    if (column < kColumns) {
      text += ' ';
    } else {
      text += fmt::format("\n  {:<{}}", text.empty() ? label : "", kLabelColumns - 2);
      column = kLabelColumns + item.size();
    }
    text += item;
  }
  return text;
}

std::vector<std::string> links_to(const fs::path& device) {
  std::vector<std::string> links;
  for (const char* kind : {"by-id", "by-path"}) {
    for (const std::string& link : entries_of(device.parent_path() / "v4l" / kind)) {
      std::error_code dangling;
      if (fs::canonical(link, dangling).filename() == device.filename()) links.push_back(link);
    }
  }
  return links;
}

std::string stable_paths(const fs::path& device) {
  std::string text;
  for (const std::string& link : links_to(device)) text += row("path", {link});
  return text;
}

std::vector<std::string> video_devices(const fs::path& folder) {
  std::vector<std::string> paths = entries_of(folder);
  std::erase_if(
      paths, [](const fs::path& path) { return !path.filename().string().starts_with("video"); });
  return paths;
}

std::string describe_camera(const Camera& camera) {
  std::string text =
      fmt::format("{}  {}{}", camera.path(), camera.title(), stable_paths(camera.path()));
  const Offer offer = read_offer(camera);
  for (const ModeGroup& group : describe(offer)) {
    text += row("format", group.formats);
    for (const std::string& modes : group.modes) text += row("", {"  " + modes});
  }
  return text + row("not read", offer.unreadable) + row("controls", describe_controls(camera));
}

}  // namespace

std::vector<std::string> describe_cameras(Driver& driver, const fs::path& folder) {
  std::vector<std::string> paragraphs;
  for (const std::string& path : video_devices(folder)) {
    try {
      paragraphs.push_back(describe_camera(Camera(driver, path)));
    } catch (const NotACamera&) {
      continue;
    } catch (const Error& error) {
      paragraphs.push_back(error.what() + stable_paths(path));
    }
  }
  return paragraphs;
}

CameraSearch search_cameras(Driver& driver, const fs::path& folder,
                            const SourceRefusal& refusal_of) {
  CameraSearch search;
  for (const std::string& path : video_devices(folder)) {
    if (!refusal_of(path).empty()) continue;
    try {
      search.cameras.push_back({Camera(driver, path).title(), links_to(path)});
      search.cameras.back().sources.push_back(path);
    } catch (const NotACamera&) {
      continue;
    } catch (const Error& error) {
      search.notes.emplace_back(error.what());
    }
  }
  const std::string refusal = refusal_of(folder / "video0");
  if (search.cameras.empty() && !refusal.empty()) {
    search.notes.push_back(
        "only allowed V4L2 cameras are shown, and `fovea devices` lists them all. For example, " +
        refusal);
  }
  return search;
}

}  // namespace fovea::v4l2
