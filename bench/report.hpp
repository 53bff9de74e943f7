#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace fovea::bench {

// One case on one device. Times are medians. The caller of a measurement fills in the names.
struct Row {
  std::string name;
  std::string backend;
  std::string device;
  double ours_us = 0;
  std::string peer;  // Empty when none could run.
  std::optional<double> peer_us;
  std::optional<double> floor_us;
  std::optional<double> p99_us;  // Ours, where single frames are timed.
};

void print_heading(const std::string& title);
void print_row(const Row& row);
void write_json(const std::vector<Row>& rows, std::ostream& out);

}  // namespace fovea::bench
