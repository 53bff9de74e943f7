#include "daemon/results/results_writer.hpp"

#include <strings.h>

#include "daemon/messages/json.hpp"
#include "daemon/messages/result.hpp"
#include "kernels/core/error.hpp"

namespace fovea {
namespace {

bool has_extension(const std::filesystem::path& path, const char* extension) {
  return strcasecmp(path.extension().c_str(), extension) == 0;
}

}  // namespace

ResultsWriter::ResultsWriter(const std::filesystem::path& path, std::string stream)
    : is_csv_(has_extension(path, ".csv")), stream_(std::move(stream)), output_(path) {
  if (!is_csv_ && !has_extension(path, ".jsonl") && path != kStandardOutput) {
    throw UsageError(
        "cannot write results to '{}': the name must end in .jsonl or .csv, or be - for standard "
        "output",
        path.string());
  }
}

void ResultsWriter::write(const FrameResult& result) {
  fill_result(message_, stream_, result);
  if (!is_csv_) {
    output_.write(to_json(message_));
    return;
  }
  if (!table_) output_.write(table_.emplace(result.plan.stages, message_).header());
  output_.write(table_->rows(message_));
}

}  // namespace fovea
