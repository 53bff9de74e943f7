#include "bench/report.hpp"

#include <fmt/format.h>

#include <cstdio>

namespace fovea::bench {
namespace {

constexpr const char* kColumns = "{:<38} {:>9} {:>9} {:>9} {:>8} {:>9} {:>8}  {}\n";

std::string number(std::optional<double> value, const char* absent) {
  return value ? fmt::format("{:.2f}", *value) : absent;
}

}  // namespace

void print_heading(const std::string& title) {
  fmt::print("\n{}\n", title);
  fmt::print(kColumns, "case", "ours us", "p99 us", "floor us", "x floor", "peer us", "speed-up",
             "peer");
}

void print_row(const Row& row) {
  fmt::print(kColumns, row.name, number(row.ours_us, ""), number(row.p99_us, "-"),
             number(row.floor_us, "-"),
             row.floor_us ? number(row.ours_us / *row.floor_us, "") : "-", number(row.peer_us, "-"),
             row.peer_us ? number(*row.peer_us / row.ours_us, "") : "-", row.peer);
  std::fflush(stdout);
}

void write_json(const std::vector<Row>& rows, std::ostream& out) {
  std::vector<std::string> objects;
  objects.reserve(rows.size());
  for (const Row& row : rows) {
    objects.push_back(fmt::format(
        R"(  {{"name": {:?}, "backend": {:?}, "device": {:?}, "ours_us": {:.2f}, "peer": {}, )"
        R"("peer_us": {}, "floor_us": {}, "p99_us": {}}})",
        row.name, row.backend, row.device, row.ours_us,
        row.peer.empty() ? "null" : fmt::format("{:?}", row.peer), number(row.peer_us, "null"),
        number(row.floor_us, "null"), number(row.p99_us, "null")));
  }
  out << fmt::format("[\n{}\n]\n", fmt::join(objects, ",\n"));
}

}  // namespace fovea::bench
