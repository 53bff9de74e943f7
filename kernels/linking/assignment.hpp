#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace fovea::linking {

// Pairs rows with columns so that the sum of the pairs' gains is largest. Any may stay unpaired.
// It finds shortest augmenting paths in the sparse graph, so a search never leaves its cluster of
// candidates. It allocates only when it is made. For one thread.
class Assignment {
 public:
  Assignment(std::size_t max_rows, std::size_t max_columns);

  void begin(std::size_t rows, std::size_t columns);
  // How many candidates a row may have: 12, or fewer among several hundred thousand rows.
  std::size_t max_candidates() const { return max_candidates_; }
  // For the present row. A gain that is not positive is ignored.
  void add_candidate(int column, double gain) {
    if (gain > 0) candidates_.push_back({column, static_cast<float>(gain)});
  }
  void end_row() { row_starts_.push_back(static_cast<int>(candidates_.size())); }

  // Each row's column, or kNone. The work is limited to a multiple of the number of rows. If a
  // crowd uses that up, the remaining rows get short searches, which may miss the optimum.
  std::span<const int> solve();
  // After that, for a paired row: the least that the sum would fall if it exchanged columns with
  // another row, took a free one, or left its own to an unpaired row. Infinite if it has no choice.
  double margin(int row) const;

 private:
  struct Candidate {
    int column = 0;
    float gain = 0;
  };
  struct Column {
    double price = 0;  // The dual variable.
    double distance = 0;
    int row = 0;
    float gain = 0;                                              // Of its pair.
    float rival_gain = -std::numeric_limits<float>::infinity();  // The best unpaired row's.
    // The search that last reached it, and by which row and gain.
    int search = 0;
    int via_row = 0;
    float via_gain = 0;
    bool settled = false;
  };
  // A path ends at a free column, or at a row that is left unpaired.
  struct PathEnd {
    double distance = 0;
    int column = 0;
    int row = 0;
  };

  std::span<const Candidate> candidates_of(int row) const;
  bool take_best_if_free(int row);
  void scan(int search, int row, double distance, PathEnd& end);
  std::size_t augment(int row, std::size_t max_scans);

  std::size_t max_candidates_ = 0;
  std::vector<Candidate> candidates_;
  std::vector<int> row_starts_;
  std::vector<int> column_of_row_;
  std::vector<Column> columns_;
  std::vector<std::pair<double, int>> heap_;
  std::vector<int> settled_;
};

}  // namespace fovea::linking
