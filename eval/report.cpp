#include "eval/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <fstream>

#include "base/error.hpp"

namespace fovea::eval {
namespace {

using Cells = std::array<std::string, 6>;

void print_line(TableStyle style, const Cells& cells) {
  std::string line = style == TableStyle::markdown
                         ? fmt::format("| {} |", fmt::join(cells, " | "))
                         : fmt::format("{:<35} {:<36} {:>9} {:>10}  {:<7}  {}", cells[0], cells[1],
                                       cells[2], cells[3], cells[4], cells[5]);
  line.erase(line.find_last_not_of(' ') + 1);
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

std::string json_number(double value) {
  return std::isfinite(value) ? fmt::format("{}", value) : "null";
}

}  // namespace

void Report::begin_table(const std::string& title, std::string hardware) {
  const bool markdown = style_ == TableStyle::markdown;
  hardware_ = std::move(hardware);
  fmt::print("{}{}{} on {}\n\n", rows_.empty() ? "" : "\n", markdown ? "### " : "", title,
             hardware_);
  print_line(style_, {"measure", "figure", "value", "goal", "verdict", "detail"});
  if (markdown) fmt::print("|---|---|--:|--:|---|---|\n");
}

void Report::add(const std::string& measure, const Figure& figure) {
  const char* verdict = figure.is_short() ? "short" : "pass";
  add_row({measure, hardware_, figure.goal ? verdict : "info", figure});
}

void Report::add_skip(const std::string& measure, const std::string& reason) {
  add_row({measure, hardware_, "skipped", {.value = NAN, .note = reason}});
}

void Report::add_row(Row row) {
  const Figure& figure = row.figure;
  print_line(style_, {row.measure, figure.name, figure.value_text(), figure.goal_text(),
                      row.verdict, figure.note});
  rows_.push_back(std::move(row));
}

std::string Report::summary() const {
  const auto count = [&](std::string_view verdict) {
    return std::ranges::count(rows_, verdict, &Row::verdict);
  };
  return fmt::format("{} pass, {} short, {} skipped", count("pass"), count("short"),
                     count("skipped"));
}

void Report::write_json(const std::filesystem::path& path) const {
  std::vector<std::string> objects;
  objects.reserve(rows_.size());
  for (const auto& [measure, hardware, verdict, figure] : rows_) {
    objects.push_back(fmt::format(
        R"(  {{"measure": {:?}, "figure": {:?}, "value": {}, "goal": {}, "verdict": {:?}, )"
        R"("detail": {:?}, "hardware": {:?}}})",
        measure, figure.name, json_number(figure.value),
        json_number(figure.goal ? figure.goal->limit : NAN), verdict, figure.note, hardware));
  }
  std::ofstream file(path);
  file << fmt::format("[\n{}\n]\n", fmt::join(objects, ",\n"));
  if (!file.flush()) throw Error("could not write {}", path.string());
}

}  // namespace fovea::eval
