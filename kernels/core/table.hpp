// What stages measure in a frame, as tables that they declare. docs/reference/results.md describes
// them.
#pragma once

#include <cassert>
#include <concepts>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fovea {

constexpr std::string_view kSourceName = "source";

// These three are in the order of proto/fovea/v1/table.proto, which explains each value.
enum class Shape : std::uint8_t { values, points, circles, ellipses, boxes, polygons };
enum class ColumnType : std::uint8_t { number, integer, flag, text, list };
enum class ColumnRole : std::uint8_t {
  none,
  id,
  label,
  confidence,
  strength,
  histogram,
  histogram_low,
  histogram_high,
  focus,
  conserved,
  clipped_low,
  clipped_high,
  histogram_excluded,
  state,
  edge,
};

class Table;

// How far two back ends may differ in a column: by the largest of the three. In a histogram,
// `relative` is the share of all counts that may lie on the other side of any edge.
struct ColumnTolerance {
  double absolute = 0;
  double relative = 0;  // Times the value's magnitude.
  // Optional, for an allowance that depends on other values in the same stage's tables.
  double (*derived)(std::span<const Table> tables) = nullptr;

  bool operator==(const ColumnTolerance&) const = default;
};

struct ColumnSpec {
  std::string name;
  ColumnType type = ColumnType::number;
  std::string unit;
  ColumnTolerance tolerance;
  ColumnRole role = ColumnRole::none;
  std::string plot;  // The title of the plot over time that shows it; empty for none.
  bool in_csv = true;
  // Of a column that is computed from other stages' tables: a hash of how, and the addresses of the
  // confidences of the rows that it comes from.
  std::uint64_t definition = 0;
  std::vector<std::string> confidences;

  // A position or a size, in source pixels.
  static ColumnSpec pixels(std::string name, double tolerance, std::string plot = {});

  bool operator==(const ColumnSpec&) const = default;
};

// How a table departs from the usual names in a CSV, which are STAGE_TABLE_COLUMN.
struct FlatNames {
  // If not 0, there are columns for this many rows, STAGE_ROW_1_COLUMN and so on, instead of a line
  // for each row.
  std::size_t listed_rows = 0;
  std::string row_name;
  // If given, it replaces STAGE_TABLE_ while a stream has only one stage of this type, and the
  // columns of many rows begin with `row_name`.
  std::string sole_prefix;

  bool operator==(const FlatNames&) const = default;
};

struct TableSpec {
  std::string name;  // Empty for the stage's main table.
  Shape shape = Shape::values;
  bool many = false;        // Otherwise a frame has one row or none.
  std::uint32_t color = 0;  // 0xRRGGBB. With 0, each row's id picks the hue.
  std::vector<ColumnSpec> columns;
  std::size_t reserved_rows = 1;  // Room for this many is allocated with the plan.
  FlatNames flat;
  // If every frame has the same rows: their names, as in the address STAGE.ROW.COLUMN.
  std::vector<std::string> row_names;

  // The planner fills these in. Both names are "source" in a source's table.
  std::string stage;
  std::string stage_type;
  std::string space;  // Of the coordinates. See StageType::begins_space.

  std::optional<std::size_t> find(std::string_view column) const;
  std::optional<std::size_t> find(ColumnRole role) const;

  bool operator==(const TableSpec&) const = default;
};

using TableSpecs = std::vector<std::shared_ptr<const TableSpec>>;

// One frame's rows. It keeps its memory when it is cleared, so a running stream does not allocate.
class Table {
 public:
  static constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

  explicit Table(std::shared_ptr<const TableSpec> spec);

  const TableSpec& spec() const { return *spec_; }
  const std::shared_ptr<const TableSpec>& shared_spec() const { return spec_; }
  std::size_t rows() const { return rows_; }

  // Integers and flags are numbers too. The cells of text and list columns are not for the caller.
  std::span<const double> row(std::size_t row) const {
    assert(row < rows_);
    return {numbers_.data() + row * width_, width_};
  }
  std::string_view text(std::size_t row, std::size_t column) const;
  // Of the only row.
  std::span<const double> list(std::size_t column) const { return lists_[column]; }

  // Takes a number, a string or a range of numbers for each column in turn. Any further columns are
  // missing, or empty.
  template <typename... Cells>
  void add_row(const Cells&... cells) {
    assert(sizeof...(cells) <= width_ && (rows_ == 0 || spec_->many));
    ++rows_;
    if (numbers_.size() < rows_ * width_) numbers_.resize(rows_ * width_);
    std::size_t column = 0;
    (set(rows_ - 1, column++, cells), ...);
    while (column < width_) set(rows_ - 1, column++, kMissing);
  }

  template <typename Cell>
  void set(std::size_t row, std::size_t column, const Cell& cell) {
    if constexpr (std::is_arithmetic_v<Cell>) {
      numbers_[row * width_ + column] = static_cast<double>(cell);
    } else if constexpr (std::convertible_to<Cell, std::string_view>) {
      set_text(row, column, cell);
    } else {
      lists_[column].assign(std::begin(cell), std::end(cell));
    }
  }

  // Whether a limit left some rows out.
  bool truncated() const { return truncated_; }
  void set_truncated(bool truncated) { truncated_ = truncated; }
  // What the stage has decided by itself in this frame, for the log. It must outlive the frame.
  std::string_view notice() const { return notice_; }
  void set_notice(std::string_view notice) { notice_ = notice; }
  void clear();

 private:
  void set_text(std::size_t row, std::size_t column, std::string_view text);

  std::shared_ptr<const TableSpec> spec_;
  std::size_t width_;
  std::size_t rows_ = 0;
  bool truncated_ = false;
  std::string_view notice_;
  std::vector<double>
      numbers_;  // Row by row, and then unused. A text's cell is its index in `texts_`.
  std::vector<std::string> texts_;
  std::size_t used_texts_ = 0;
  std::vector<std::vector<double>> lists_;  // By column; empty if none is a list.
};

TableSpecs share(std::vector<TableSpec> specs);
// Without rows.
std::vector<Table> make_tables(const TableSpecs& specs);
// One stage's tables lie next to each other.
std::span<const Table> tables_of(std::span<const Table> tables, std::string_view stage);

}  // namespace fovea
