#include "daemon/sinks/disk_budget.hpp"

#include <spdlog/spdlog.h>

#include <cmath>

#include "base/error.hpp"

namespace fovea {
namespace {

constexpr double kMib = 1 << 20;
constexpr double kMaxMib = 1e9;
// Without `rotate_mib`, a budget is spread over this many files.
constexpr std::uint64_t kFilesInBudget = 8;

}  // namespace

std::vector<ParamSpec> FileLimits::params_after(std::vector<ParamSpec> own) {
  own.insert(
      own.end(),
      {ParamSpec::flag("overwrite", false, "Replace a file that exists."),
       ParamSpec::number("rotate_s", 0, 0, 1e8, "Begin a new file at this age; 0 for never."),
       ParamSpec::number("rotate_mib", 0, 0, kMaxMib,
                         "Begin a new file at this size; 0 for never."),
       ParamSpec::number("budget_mib", 0, 0, kMaxMib,
                         "Delete this sink's oldest files to stay within this; 0 for no limit."),
       ParamSpec::number("buffer_mib", static_cast<double>(FileLimits().buffer_bytes) / kMib, 1,
                         1e6, "How much data may wait in memory for the disk.")});
  return own;
}

FileLimits FileLimits::from(const Params& params) {
  const auto bytes = [&](std::string_view key) {
    return static_cast<std::uint64_t>(std::ceil(params.number(key) * kMib));
  };
  const FileLimits limits{params.number("rotate_s"), bytes("rotate_mib"), bytes("budget_mib"),
                          bytes("buffer_mib")};
  if (limits.budget_bytes > 0 && limits.rotate_bytes > limits.budget_bytes / 2) {
    throw SettingError("rotate_mib",
                       "'rotate_mib' may be half of 'budget_mib' at most, since whole files are "
                       "deleted to make room");
  }
  return limits;
}

bool FileLimits::is_exceeded(double seconds, std::uint64_t bytes) const {
  const std::uint64_t limit = rotate_bytes > 0 ? rotate_bytes : budget_bytes / kFilesInBudget;
  return (limit > 0 && bytes > limit) || (rotate_s > 0 && seconds >= rotate_s);
}

void DiskBudget::add(OldFile file) {
  if (limit_bytes_ == 0) return;
  bytes_ += file.bytes;
  files_.push_back(std::move(file));
}

void DiskBudget::make_room(std::uint64_t bytes) {
  if (limit_bytes_ == 0) return;
  if (bytes > limit_bytes_) throw Error("one write is larger than the budget; raise 'budget_mib'");
  for (; bytes + bytes_ > limit_bytes_; files_.pop_front()) {
    const OldFile& oldest = files_.front();
    std::error_code error;
    if (is_deletable_(oldest.path) && !std::filesystem::remove(oldest.path, error) && error) {
      throw Error("cannot delete '{}' to keep within the budget: {}", oldest.path.string(),
                  error.message());
    }
    spdlog::debug("'{}' left the budget", oldest.path.string());
    bytes_ -= oldest.bytes;
  }
}

}  // namespace fovea
