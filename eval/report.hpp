#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "eval/figure.hpp"

namespace fovea::eval {

enum class TableStyle : std::uint8_t { plain, markdown };

// Prints figures to standard output as they come, and keeps them for a JSON file.
class Report {
 public:
  explicit Report(TableStyle style) : style_(style) {}

  // The rows that follow belong to this table, and were measured on this hardware.
  void begin_table(const std::string& title, std::string hardware);
  void add(const std::string& measure, const Figure& figure);
  void add_skip(const std::string& measure, const std::string& reason);

  // "20 pass, 1 short, 2 skipped"
  std::string summary() const;
  void write_json(const std::filesystem::path& path) const;

 private:
  struct Row {
    std::string measure;
    std::string hardware;
    std::string verdict;  // "pass", "short", "skipped", or "info" when there is no goal.
    Figure figure;
  };

  void add_row(Row row);

  TableStyle style_;
  std::string hardware_;
  std::vector<Row> rows_;
};

}  // namespace fovea::eval
