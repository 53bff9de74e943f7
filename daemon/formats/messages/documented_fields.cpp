#include "daemon/formats/messages/documented_fields.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/nbody/tables.hpp"
#include "kernels/pupil/tables.hpp"
#include "kernels/radial_symmetry/tables.hpp"
#include "kernels/stats/tables.hpp"
#include "pipeline/stage_spec.hpp"

namespace fovea {
namespace {

using v1::Result;
using SpotMessages = google::protobuf::RepeatedPtrField<v1::Spot>;

// A replayed id comes from a file.
std::uint64_t to_id(double id) {
  return id >= 0 && id < 0x1p64 ? static_cast<std::uint64_t>(id) : 0;
}

// `Holder` is a Result or a Truth.
template <typename Holder>
void write_pupil(const Table& table, Holder& holder) {
  if (table.rows() == 0) return holder.clear_pupil();
  const std::span<const double> row = table.row(0);
  v1::Pupil& pupil = *holder.mutable_pupil();
  pupil.set_x(row[0]);
  pupil.set_y(row[1]);
  pupil.set_a(row[2]);
  pupil.set_b(row[3]);
  pupil.set_angle_deg(row[4]);
  pupil.set_confidence(row[5]);
  std::isnan(row[6]) ? pupil.clear_visible() : pupil.set_visible(row[6]);
}

template <typename Holder>
void read_pupil(const Holder& holder, Table& table) {
  if (!holder.has_pupil()) return;
  const v1::Pupil& pupil = holder.pupil();
  table.add_row(pupil.x(), pupil.y(), pupil.a(), pupil.b(), pupil.angle_deg(), pupil.confidence(),
                pupil.has_visible() ? pupil.visible() : Table::kMissing);
}

// Spots begin with their ids, and reflections have none. Only measured spots go on after the score.
void write_circles(const Table& table, SpotMessages& spots) {
  const bool has_ids = table.spec().columns[0].role == ColumnRole::id;
  const bool has_mass = table.spec().find("mass").has_value();
  for (std::size_t index = 0; index < table.rows(); ++index) {
    const std::span<const double> circle = table.row(index).subspan(has_ids ? 1 : 0);
    v1::Spot& spot = *spots.Add();
    if (has_ids) spot.set_id(to_id(table.row(index)[0]));
    spot.set_x(circle[0]);
    spot.set_y(circle[1]);
    spot.set_radius(circle[2]);
    spot.set_score(circle[3]);
    if (!has_mass || std::isnan(circle[4])) continue;
    spot.set_mass(circle[4]);
    spot.set_eccentricity(circle[5]);
    spot.set_error(circle[6]);
  }
}

void read_circles(const SpotMessages& spots, Table& table) {
  const bool has_ids = table.spec().columns[0].role == ColumnRole::id;
  const bool has_mass = table.spec().find("mass").has_value();
  for (const v1::Spot& spot : spots) {
    if (has_mass && spot.has_mass()) {
      table.add_row(spot.id(), spot.x(), spot.y(), spot.radius(), spot.score(), spot.mass(),
                    spot.eccentricity(), spot.error());
    } else if (has_ids) {
      table.add_row(spot.id(), spot.x(), spot.y(), spot.radius(), spot.score());
    } else {
      table.add_row(spot.x(), spot.y(), spot.radius(), spot.score());
    }
  }
}

template <typename Item>
const Item* item_of(const google::protobuf::RepeatedPtrField<Item>& items, const Table& table) {
  const auto found = std::find_if(items.begin(), items.end(), [&](const Item& item) {
    return item.stage() == table.spec().stage;
  });
  return found != items.end() ? &*found : nullptr;
}

// The minimum comes first.
void write_extremum(const Table& table, Result& result) {
  if (table.rows() == 0) return;
  const bool is_minimum = table.spec().name == "minimum";
  if (is_minimum) result.add_extrema()->set_stage(table.spec().stage);
  v1::Extrema& extrema = *result.mutable_extrema()->rbegin();
  v1::Extremum& extremum = is_minimum ? *extrema.mutable_minimum() : *extrema.mutable_maximum();
  extremum.set_x(table.row(0)[0]);
  extremum.set_y(table.row(0)[1]);
  extremum.set_value(table.row(0)[2]);
}

void read_extremum(const Result& result, Table& table) {
  const v1::Extrema* extrema = item_of(result.extrema(), table);
  if (extrema == nullptr) return;
  const auto& extremum = table.spec().name == "minimum" ? extrema->minimum() : extrema->maximum();
  table.add_row(extremum.x(), extremum.y(), extremum.value());
}

void write_stats(const Table& table, Result& result) {
  if (table.rows() == 0) return;
  const std::span<const double> row = table.row(0);
  v1::Stats& stats = *result.add_stats();
  stats.set_stage(table.spec().stage);
  stats.set_minimum(row[0]);
  stats.set_maximum(row[1]);
  stats.set_mean(row[2]);
  stats.set_standard_deviation(row[3]);
  stats.set_focus(row[4]);
  stats.set_clipped_black(row[5]);
  stats.set_clipped_white(row[6]);
  stats.set_pixels(static_cast<std::uint32_t>(row[7]));
  stats.set_non_finite_pixels(static_cast<std::uint32_t>(row[8]));
  stats.set_histogram_low(row[9]);
  stats.set_histogram_high(row[10]);
  stats.mutable_histogram()->Assign(table.list(11).begin(), table.list(11).end());
}

void read_stats_field(const Result& result, Table& table) {
  const v1::Stats* stats = item_of(result.stats(), table);
  if (stats == nullptr) return;
  table.add_row(stats->minimum(), stats->maximum(), stats->mean(), stats->standard_deviation(),
                stats->focus(), stats->clipped_black(), stats->clipped_white(), stats->pixels(),
                stats->non_finite_pixels(), stats->histogram_low(), stats->histogram_high(),
                stats->histogram());
}

void write_bodies(const Table& table, Result& result) {
  if (table.rows() == 0) return result.clear_bodies();
  const Bodies state = read_bodies(table);
  const std::span<const double> positions = read_positions(table);
  v1::Bodies& bodies = *result.mutable_bodies();
  bodies.set_count(static_cast<std::uint32_t>(table.row(0)[0]));
  bodies.mutable_positions()->Assign(positions.begin(), positions.end());
  bodies.set_total_energy(state.total_energy);
  bodies.set_time(state.time);
  bodies.set_step(state.step);
  bodies.set_pixels_per_unit(state.pixels_per_unit);
}

void read_bodies_field(const Result& result, Table& table) {
  if (!result.has_bodies()) return;
  const v1::Bodies& bodies = result.bodies();
  table.add_row(bodies.count(), bodies.positions(), bodies.total_energy(), bodies.time(),
                bodies.step(), bodies.pixels_per_unit());
}

TableSpec of_stage(std::string type, TableSpec table) {
  table.stage_type = std::move(type);
  return table;
}

TableSpec of_source(TableSpec table) { return *declare_source_tables({std::move(table)})[0]; }

TableSpec as_truth(const std::string& name, TableSpec table) {
  table.name = "truth_" + name;
  table.flat.row_name.insert(0, "truth_");
  for (ColumnSpec& column : table.columns) column.plot.clear();
  return of_source(std::move(table));
}

const std::vector<DocumentedField>& documented_fields() {
  static const std::vector<DocumentedField> fields{
      {"pupil", of_stage("pupil", pupil_table()), write_pupil, read_pupil, false, true},
      {"reflections", of_stage("pupil", reflections_table()),
       [](const Table& table, Result& to) { write_circles(table, *to.mutable_reflections()); },
       [](const Result& from, Table& table) { read_circles(from.reflections(), table); }, false,
       true},
      {"spots", of_stage("spots", spots_table()),
       [](const Table& table, Result& to) {
         write_circles(table, *to.mutable_spots());
         to.set_spots_truncated(table.truncated());
       },
       [](const Result& from, Table& table) {
         read_circles(from.spots(), table);
         table.set_truncated(from.spots_truncated());
       },
       true, true},
      {"extrema.minimum", of_stage("radial_symmetry", extrema_tables()[0]), write_extremum,
       read_extremum},
      {"extrema.maximum", of_stage("radial_symmetry", extrema_tables()[1]), write_extremum,
       read_extremum},
      {"stats", of_stage("stats", stats_table()), write_stats, read_stats_field},
      {"bodies", of_source(bodies_table()), write_bodies, read_bodies_field},
      {"truth.pupil", as_truth("pupil", pupil_table()),
       [](const Table& table, Result& to) { write_pupil(table, *to.mutable_truth()); },
       [](const Result& from, Table& table) { read_pupil(from.truth(), table); }},
      {"truth.reflections", as_truth("reflections", reflections_table()),
       [](const Table& table, Result& to) {
         write_circles(table, *to.mutable_truth()->mutable_reflections());
       },
       [](const Result& from, Table& table) { read_circles(from.truth().reflections(), table); }},
      {"truth.spots", as_truth("spots", drawn_spots_table()),
       [](const Table& table, Result& to) {
         write_circles(table, *to.mutable_truth()->mutable_spots());
       },
       [](const Result& from, Table& table) { read_circles(from.truth().spots(), table); }, true},
  };
  return fields;
}

}  // namespace

const DocumentedField* documented_field(std::string_view path) {
  const auto found = std::ranges::find(documented_fields(), path, &DocumentedField::path);
  return found != documented_fields().end() ? &*found : nullptr;
}

const DocumentedField* documented_field(const TableSpec& table) {
  const auto found = std::ranges::find_if(documented_fields(), [&](const DocumentedField& field) {
    return field.table.stage_type == table.stage_type && field.table.name == table.name;
  });
  return found != documented_fields().end() ? &*found : nullptr;
}

const DocumentedField* FieldAssigner::assign(const TableSpec& table) {
  const DocumentedField* field = documented_field(table);
  if (field == nullptr) return nullptr;
  const auto index = static_cast<std::size_t>(field - documented_fields().data());
  if (field->holds_one_stage && assigned_[index]) return nullptr;
  assigned_.set(index);
  return field;
}

void FieldAssigner::clear_unassigned(Result& result) const {
  const auto lacks = [&](std::string_view path) {
    return !assigned_[documented_field(path) - documented_fields().data()];
  };
  if (result.has_pupil() && lacks("pupil")) result.clear_pupil();
  if (result.has_bodies() && lacks("bodies")) result.clear_bodies();
  if (!result.has_truth() || !lacks("truth.pupil")) return;
  lacks("truth.spots") ? result.clear_truth() : result.mutable_truth()->clear_pupil();
}

void clear_documented_lists(Result& result) {
  result.clear_reflections();
  result.clear_spots();
  result.clear_spots_truncated();
  result.clear_extrema();
  result.clear_stats();
  if (!result.has_truth()) return;
  result.mutable_truth()->clear_reflections();
  result.mutable_truth()->clear_spots();
}

TableSpecs source_tables_in_fields(const Result& result) {
  if (result.has_bodies()) return share({documented_field("bodies")->table});
  if (!result.has_truth()) return {};
  // An eye that starts in a blink has no pupil yet, so it is known by having no spots.
  return result.truth().spots().empty() ? eye_truth_tables() : spots_truth_tables();
}

const TableSpecs& eye_truth_tables() {
  static const TableSpecs tables =
      share({documented_field("truth.pupil")->table, documented_field("truth.reflections")->table});
  return tables;
}

const TableSpecs& spots_truth_tables() {
  static const TableSpecs tables = share({documented_field("truth.spots")->table});
  return tables;
}

}  // namespace fovea
