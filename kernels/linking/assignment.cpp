#include "kernels/linking/assignment.hpp"

#include <algorithm>
#include <functional>

#include "kernels/linking/track.hpp"

namespace fovea::linking {
namespace {

constexpr std::size_t kMaxCandidates = 12;
constexpr std::size_t kMinCandidates = 2;
constexpr std::size_t kMaxCandidatesInAll = 3000000;
// A scan looks at one row's candidates.
constexpr std::size_t kMaxScansPerSearch = 4096;
constexpr std::size_t kScansPerRow = 8;
constexpr std::size_t kSpareScans = 200000;
constexpr std::size_t kScansPerShortSearch = 2;

}  // namespace

Assignment::Assignment(std::size_t max_rows, std::size_t max_columns) {
  candidates_.reserve(
      std::clamp(kMaxCandidatesInAll, max_rows * kMinCandidates, max_rows * kMaxCandidates));
  row_starts_.reserve(max_rows + 1);
  column_of_row_.reserve(max_rows);
  columns_.reserve(max_columns);
  heap_.reserve((std::min(max_rows, kMaxScansPerSearch) + 1) * kMaxCandidates);
  settled_.reserve(kMaxScansPerSearch);
}

void Assignment::begin(std::size_t rows, std::size_t columns) {
  max_candidates_ = std::clamp(kMaxCandidatesInAll / (rows + 1), kMinCandidates, kMaxCandidates);
  candidates_.clear();
  row_starts_.assign(1, 0);
  columns_.assign(columns, {.row = kNone, .search = kNone});
}

std::span<const Assignment::Candidate> Assignment::candidates_of(int row) const {
  return std::span(candidates_).subspan(row_starts_[row], row_starts_[row + 1] - row_starts_[row]);
}

// Most rows need no search. Returns whether this one is done.
bool Assignment::take_best_if_free(int row) {
  const Candidate* best = nullptr;
  double best_profit = 0;
  for (const Candidate& candidate : candidates_of(row)) {
    const double profit = candidate.gain - columns_[candidate.column].price;
    if (profit <= best_profit) continue;
    best = &candidate;
    best_profit = profit;
  }
  if (best == nullptr) return true;
  Column& column = columns_[best->column];
  if (column.row != kNone) return false;
  column.row = row;
  column.gain = best->gain;
  column_of_row_[row] = best->column;
  return true;
}

// `distance` is what the path has lost by the time that `row` has given up its column.
void Assignment::scan(int search, int row, double distance, PathEnd& end) {
  if (distance < end.distance) end = {distance, kNone, row};
  for (const Candidate& candidate : candidates_of(row)) {
    Column& column = columns_[candidate.column];
    const double reached = distance - candidate.gain + column.price;
    if (reached >= end.distance) continue;
    if (column.search == search && (column.settled || reached >= column.distance)) continue;
    column.search = search;
    column.settled = false;
    column.distance = reached;
    column.via_row = row;
    column.via_gain = candidate.gain;
    if (column.row == kNone) {
      end = {reached, candidate.column, kNone};
    } else {
      heap_.emplace_back(reached, candidate.column);
      std::ranges::push_heap(heap_, std::greater{});
    }
  }
}

// Dijkstra's search from an unpaired row. Returns the number of scans.
std::size_t Assignment::augment(int row, std::size_t max_scans) {
  heap_.clear();
  settled_.clear();
  PathEnd end{0, kNone, row};
  scan(row, row, 0, end);
  while (!heap_.empty() && heap_.front().first < end.distance && settled_.size() < max_scans) {
    std::ranges::pop_heap(heap_, std::greater{});
    const int index = heap_.back().second;
    heap_.pop_back();
    Column& column = columns_[index];
    if (column.settled) continue;
    column.settled = true;
    settled_.push_back(index);
    scan(row, column.row, column.distance + column.gain - column.price, end);
  }
  for (const int index : settled_) {
    columns_[index].price += std::max(0.0, end.distance - columns_[index].distance);
  }

  int next = end.column != kNone ? end.column : std::exchange(column_of_row_[end.row], kNone);
  while (next != kNone) {
    Column& column = columns_[next];
    column.row = column.via_row;
    column.gain = column.via_gain;
    next = std::exchange(column_of_row_[column.row], next);
  }
  return settled_.size();
}

std::span<const int> Assignment::solve() {
  const std::size_t rows = row_starts_.size() - 1;
  column_of_row_.assign(rows, kNone);
  std::size_t budget = kSpareScans + kScansPerRow * rows;
  for (int row = 0; row < static_cast<int>(rows); ++row) {
    if (take_best_if_free(row)) continue;
    const std::size_t allowed = std::clamp(budget, kScansPerShortSearch, kMaxScansPerSearch);
    budget -= std::min(budget, augment(row, allowed));
  }
  for (int row = 0; row < static_cast<int>(rows); ++row) {
    if (column_of_row_[row] != kNone) continue;
    for (const auto& [column, gain] : candidates_of(row)) {
      columns_[column].rival_gain = std::max(columns_[column].rival_gain, gain);
    }
  }
  return column_of_row_;
}

double Assignment::margin(int row) const {
  const int own = column_of_row_[row];
  double least = columns_[own].gain - columns_[own].rival_gain;
  for (const Candidate& candidate : candidates_of(row)) {
    if (candidate.column == own) continue;
    const Column& other = columns_[candidate.column];
    double loss = columns_[own].gain - candidate.gain;
    if (other.row != kNone) {
      const std::span<const Candidate> theirs = candidates_of(other.row);
      const auto exchange = std::ranges::find(theirs, own, &Candidate::column);
      loss += other.gain - (exchange != theirs.end() ? exchange->gain : 0);
    }
    least = std::min(least, loss);
  }
  return least;
}

}  // namespace fovea::linking
