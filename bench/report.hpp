#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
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
  // What else the case measured, under its JSON keys, which end in their units.
  std::vector<std::pair<std::string, double>> figures;
};

void print_heading(const std::string& title);
void print_row(const Row& row);
// An object, on one line.
std::string to_json(const Row& row);
// As an array. Throws Error.
void write_json(std::span<const std::string> objects, const std::string& path);

}  // namespace fovea::bench
