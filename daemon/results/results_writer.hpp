#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "daemon/results/csv_table.hpp"
#include "daemon/results/line_output.hpp"
#include "pipeline/frame.hpp"

namespace fovea {

// Writes one stream's results, frame by frame. One thread at a time may use it.
class ResultsWriter {
 public:
  // `path` ends in .jsonl or .csv, or is "-" for JSON Lines on standard output. Throws UsageError
  // for any other. Nothing is touched before the first write().
  ResultsWriter(const std::filesystem::path& path, std::string stream);

  // Throws Error, which names the file.
  void write(const FrameResult& result);
  // See LineOutput.
  bool has_reader() const { return output_.has_reader(); }

 private:
  bool is_csv_;
  std::string stream_;
  LineOutput output_;
  std::optional<CsvTable> table_;
  v1::Result message_;
};

}  // namespace fovea
