#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace fovea::bench {

// One case on one device. Times are medians.
struct Row {
  std::string name;
  std::string backend;
  std::string device;
  double ours_us = 0;
  std::string peer;  // Empty when none could run.
  std::optional<double> peer_us;
  std::optional<double> floor_us;
};

void print_heading(const std::string& title);
void print_row(const Row& row);
void write_json(const std::vector<Row>& rows, std::ostream& out);

}  // namespace fovea::bench
