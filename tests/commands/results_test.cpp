// Messages, and the JSON and CSV that are made of them.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <google/protobuf/util/json_util.h>

#include <limits>

#include "base/error.hpp"
#include "base/utf8.hpp"
#include "daemon/formats/messages/catalog.hpp"
#include "daemon/formats/messages/documented_fields.hpp"
#include "daemon/formats/messages/image_format.hpp"
#include "daemon/formats/messages/json.hpp"
#include "daemon/formats/messages/result.hpp"
#include "daemon/formats/table/csv_table.hpp"
#include "kernels/core/stage.hpp"
#include "kernels/core/table_comparison.hpp"
#include "kernels/nbody/tables.hpp"
#include "kernels/pupil/tables.hpp"
#include "kernels/radial_symmetry/tables.hpp"
#include "kernels/stats/tables.hpp"

namespace fovea {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::StartsWith;

class Results : public testing::Test {
 protected:
  void use(std::vector<StageSpec> stages) {
    plan.stages = resolve_stages(std::move(stages));
    tables = make_tables(declare_tables(plan.stages));
  }

  std::span<Table> of(std::string_view stage) {
    const std::span<const Table> own = tables_of(tables, stage);
    return std::span(tables).subspan(own.data() - tables.data(), own.size());
  }

  void clear() {
    for (Table& table : tables) table.clear();
  }

  const v1::Result& message() {
    fill_result(message_, "eye", {frame, plan, {}, tables, {}});
    return message_;
  }

  CsvTable csv(std::string_view only_stage = {}) { return {plan.stages, message(), only_stage}; }

  FrameInfo frame;
  PlanInfo plan{.revision = 1};
  std::vector<Table> tables;

 private:
  v1::Result message_;
};

TEST_F(Results, JsonHasZerosAndEmptyListsButNoAbsentMessages) {
  frame.capture_time_ns = 1'800'000'000'000'000'001;
  const std::int64_t before = now_ns();
  const v1::Result& result = message();
  EXPECT_GE(result.publish_time_ns(), before);
  EXPECT_EQ(to_json(result),
            R"({"stream":"eye","frame_id":0,"frame_name":"","capture_time_ns":1800000000000000001,)"
            R"("ready_time_ns":0,"publish_time_ns":)" +
                std::to_string(result.publish_time_ns()) +
                R"(,"media_time_ns":0,"revision":1,"reflections":[],"spots":[],"extrema":[],)"
                R"("spots_truncated":false,"stats":[],"epoch":0,"run_id":0,"markers":[]})");
}

TEST_F(Results, EveryDocumentedFieldIsFilledAndNoneOutlivesItsFrame) {
  use({{.type = "radial_symmetry", .name = "map"}, {"pupil"}, {"spots"}});
  add_extrema(of("map"), {{1, 2, -3}, {4, 5, 6}});
  add_eye(of("pupil"), {Pupil{1, 2, 4, 3, 90, 0.5, 0.75}, {{1, 2, 3, 4}}});
  add_spot(of("spots")[0], {5, 6, 7, 8, 9, 10, 0.5, 0.25});
  of("spots")[0].set_truncated(true);
  frame.tables = make_tables({declare_source_tables({bodies_table()})[0], spots_truth_tables()[0]});
  add_bodies(frame.tables[0], std::vector{0.1F, 2.F, 3.F}, {-0.25, 1.5, 7, 100});
  add_spot(frame.tables[1], {9, 9, 1, 0});
  EXPECT_THAT(
      to_json(message()),
      HasSubstr(
          R"("pupil":{"x":1,"y":2,"a":4,"b":3,"angle_deg":90,"confidence":0.5,"visible":0.75},)"
          R"("reflections":[{"x":1,"y":2,"radius":3,"score":4,"id":0}],)"
          R"("spots":[{"x":5,"y":6,"radius":7,"score":8,"id":9,)"
          R"("mass":10,"eccentricity":0.5,"error":0.25}],)"
          R"("extrema":[{"stage":"map","minimum":{"x":1,"y":2,"value":-3},)"
          R"("maximum":{"x":4,"y":5,"value":6}}],)"
          R"("bodies":{"count":1,"positions":[0.1,2,3],"total_energy":-0.25,"time":1.5,)"
          R"("step":7,"pixels_per_unit":100},)"
          R"("truth":{"reflections":[],"spots":[{"x":9,"y":9,"radius":1,"score":0,"id":0}]},)"
          R"("spots_truncated":true,"stats":[],"epoch":0,"stages":{"source":{"bodies":)"
          R"({"count":1,"total_energy":-0.25,"time":1.5,"step":7,"pixels_per_unit":100},)"
          R"("truth_spots":{"count":1,"truncated":false,"rows_in":"truth.spots"}},)"
          R"("map":{"minimum":{"x":1,"y":2,"value":-3},"maximum":{"x":4,"y":5,"value":6}},)"));
  for (const v1::Table& table : message().tables()) {
    EXPECT_EQ(table.columns_size(), table.name() == "search" ? 1 : 0);
  }
  use({});
  frame.tables.clear();
  EXPECT_THAT(to_json(message()),
              EndsWith(R"(:1,"reflections":[],"spots":[],"extrema":[],)"
                       R"("spots_truncated":false,"stats":[],"epoch":0,"run_id":0,"markers":[]})"));
}

TEST_F(Results, StatsArriveInJsonAndCsvAndDoNotOutliveTheirFrame) {
  use({{.type = "stats", .name = "lens"}});
  add_stats(tables[0], {1, 9, 4.5, 2, NAN, 0, 0.25, 4, 2, {3, 0, 1}, 0, 10});
  EXPECT_THAT(
      to_json(message()),
      HasSubstr(R"("stats":[{"stage":"lens","minimum":1,"maximum":9,"mean":4.5,)"
                R"("standard_deviation":2,"focus":null,"clipped_black":0,)"
                R"("clipped_white":0.25,"pixels":4,"non_finite_pixels":2,)"
                R"("histogram_low":0,"histogram_high":10,"histogram":[3,0,1]}],"epoch":0,)"));
  const CsvTable table = csv();
  EXPECT_THAT(table.header(),
              EndsWith("revision,lens_minimum,lens_maximum,lens_mean,lens_standard_deviation,"
                       "lens_focus,lens_clipped_black,lens_clipped_white,lens_pixels,"
                       "lens_non_finite_pixels,lens_histogram_low,lens_histogram_high,"
                       "lens_histogram,marker,marker_time_ns,run_id,input"));
  EXPECT_THAT(table.rows(message()), EndsWith(",1,1,9,4.5,2,nan,0,0.25,4,2,0,10,3 0 1,,,0,"));
  clear();
  EXPECT_THAT(table.rows(message()), EndsWith(",0,1,,,,,,,,,,,,,,,0,"));
}

TEST_F(Results, AnyFileNameGivesAReadableMessage) {
  frame.name = "caf\xe9 \"\u00e9\\\n";
  v1::Result received;
  ASSERT_TRUE(received.ParseFromString(message().SerializeAsString()));
  EXPECT_THAT(to_json(received), HasSubstr("\"caf\uFFFD \\\"\u00e9\\\\\\u000a\""));
}

TEST_F(Results, CsvColumnsFollowThePlanAndAbsentValuesAreEmpty) {
  use({{.type = "gaussian", .name = "soft"}, {.type = "radial_symmetry", .name = "map"}});
  const CsvTable table = csv();
  EXPECT_EQ(table.header(),
            "stream,frame_id,frame_name,capture_time_ns,ready_time_ns,publish_time_ns,"
            "media_time_ns,revision,map_minimum_x,map_minimum_y,map_minimum_value,"
            "map_maximum_x,map_maximum_y,map_maximum_value,marker,marker_time_ns,run_id,input");
  EXPECT_THAT(table.rows(message()), EndsWith(",0,1,,,,,,,,,0,"));
  use({{.type = "radial_symmetry", .name = "other"}, {.type = "radial_symmetry", .name = "map"}});
  add_extrema(of("other"), {});
  add_extrema(of("map"), {{1, 2, -0.5}, {4, 5, 6}});
  EXPECT_THAT(table.rows(message()), EndsWith(",0,1,1,2,-0.5,4,5,6,,,0,"));
}

TEST_F(Results, CsvHasTheTruePupilEvenIfTheFirstFrameIsABlink) {
  frame.tables = make_tables(eye_truth_tables());
  const CsvTable table = csv();
  EXPECT_THAT(table.header(), HasSubstr("revision,truth_pupil_x,truth_pupil_y,"));
  EXPECT_THAT(table.rows(message()), EndsWith(",1,,,,,,,,,,0,"));
  add_eye(frame.tables, {Pupil{1.5, 2, 4, 3, 90, 1, 0.75}});
  EXPECT_THAT(table.rows(message()), EndsWith(",1,1.5,2,4,3,90,1,0.75,,,0,"));
}

TEST_F(Results, CsvHasOnePupilAndTwoReflections) {
  use({{.type = "pupil", .name = "eye"}});
  const CsvTable table = csv();
  EXPECT_THAT(table.header(),
              EndsWith("revision,pupil_x,pupil_y,pupil_a,pupil_b,pupil_angle_deg,pupil_confidence,"
                       "pupil_visible,"
                       "reflections_count,reflection_1_x,reflection_1_y,reflection_1_radius,"
                       "reflection_1_score,reflection_2_x,reflection_2_y,reflection_2_radius,"
                       "reflection_2_score,marker,marker_time_ns,run_id,input"));
  EXPECT_THAT(table.rows(message()), EndsWith(",1,,,,,,,,0,,,,,,,,,,,0,"));
  add_eye(tables, {Pupil{1.5, 2, 4, 3, 90, 0.5, 0.75}, {{5, 6, 7, 8}}});
  EXPECT_THAT(table.rows(message()), EndsWith(",1,1.5,2,4,3,90,0.5,0.75,1,5,6,7,8,,,,,,,0,"));
  add_eye(tables, {std::nullopt, {{9, 9, 1, 2}, {9, 9, 1, 2}}});
  EXPECT_THAT(table.rows(message()), EndsWith(",3,5,6,7,8,9,9,1,2,,,0,"));
}

TEST_F(Results, CsvHasARowForEachSpotAndOneForAFrameWithout) {
  use({{"spots"}});
  const CsvTable table = csv();
  EXPECT_THAT(table.header(),
              EndsWith("revision,spots_count,spots_truncated,"
                       "spot_id,spot_x,spot_y,spot_radius,spot_score,spot_mass,spot_eccentricity,"
                       "spot_error,spots_search_polarity,marker,marker_time_ns,run_id,input"));
  EXPECT_THAT(table.rows(message()), MatchesRegex("eye,[0-9,]*,1,0,false,,,,,,,,,,,,0,"));
  add_spot(tables[0], {1.5, 2, 3, 4, 7, 113, 0.5, 0.25});
  add_spot(tables[0], {5, 6, 7, 8, 1000000, 9, 0, 1});
  tables[0].set_truncated(true);
  v1::Result result = message();
  result.set_input("a.mp4");
  EXPECT_THAT(table.rows(result),
              MatchesRegex("eye,[0-9,]*,2,true,7,1.5,2,3,4,113,0.5,0.25,,,,0,a.mp4\n"
                           "eye,[0-9,]*,2,true,1000000,5,6,7,8,9,0,1,,,,0,a.mp4"));
  EXPECT_THAT(to_json(result), EndsWith(R"(,"input":"a.mp4","run_id":0,"markers":[]})"));
}

TEST_F(Results, TwoPupilsKeepTheirOwnAndTheFirstFillsTheField) {
  use({{.type = "pupil", .name = "left"}, {.type = "pupil", .name = "right"}});
  add_eye(of("right"), {Pupil{7, 2, 4, 3, 90, 1, 0.75}, {{5, 6, 7, 8}}});
  EXPECT_FALSE(message().has_pupil());
  EXPECT_THAT(
      to_json(message()),
      EndsWith(
          R"("stages":{"left":{"x":null,"y":null,"a":null,"b":null,"angle_deg":null,)"
          R"("confidence":null,"visible":null,)"
          R"("reflections":{"count":0,"truncated":false,"rows":[]}},)"
          R"("right":{"x":7,"y":2,"a":4,"b":3,"angle_deg":90,"confidence":1,"visible":0.75,)"
          R"("reflections":)"
          R"({"count":1,"truncated":false,"rows":[{"x":5,"y":6,"radius":7,"score":8}]}}},"run_id":0,"markers":[]})"));
  add_eye(of("left"), {Pupil{1, 2, 4, 3, 90, 1, 0.75}});
  EXPECT_EQ(message().pupil().x(), 1);
  EXPECT_THAT(csv().header(), MatchesRegex(".*revision,left_x,.*,left_reflections_count,"
                                           "left_reflection_1_x,.*,right_x,.*"));
  EXPECT_THAT(csv().rows(message()),
              EndsWith(",1,2,4,3,90,1,0.75,0,,,,,,,,,7,2,4,3,90,1,0.75,1,5,6,7,8,,,,,,,0,"));
  EXPECT_THAT(csv("right").header(),
              HasSubstr("revision,run_id,input,x,y,a,b,angle_deg,confidence,visible,"
                        "reflections_count,reflection_1_x,"));
  EXPECT_THAT(csv("right").rows(message()), EndsWith(",1,0,,7,2,4,3,90,1,0.75,1,5,6,7,8,,,,,,"));
}

TEST_F(Results, TwoListsShareTheirLinesAndLoseNothing) {
  use({{.type = "spots", .name = "small"}, {"gaussian"}, {.type = "spots", .name = "large"}});
  frame.tables = make_tables(spots_truth_tables());
  add_spot(tables[0], {1, 1, 1, 1, 1, 1, 1, 1});
  add_spot(tables[2], {2, 2, 2, 2, 1, 2, 2, 2});
  add_spot(tables[2], {3, 3, 3, 3, 2, 3, 3, 3});
  EXPECT_EQ(message().spots_size(), 1);
  EXPECT_THAT(csv().header(),
              EndsWith("revision,small_count,small_truncated,small_id,small_x,small_y,"
                       "small_radius,small_score,small_mass,small_eccentricity,small_error,"
                       "small_search_polarity,large_count,large_truncated,large_id,"
                       "large_x,large_y,large_radius,large_score,large_mass,large_eccentricity,"
                       "large_error,large_search_polarity,marker,marker_time_ns,run_id,input"));
  EXPECT_THAT(csv().rows(message()),
              MatchesRegex("eye,[0-9,]*,1,false,1,1,1,1,1,1,1,1,,2,false,1,2,2,2,2,2,2,2,,,,0,\n"
                           "eye,[0-9,]*,1,false,,,,,,,,,,2,false,2,3,3,3,3,3,3,3,,,,0,"));
  EXPECT_THAT(csv("small").header(),
              EndsWith("revision,run_id,input,count,truncated,id,x,y,radius,score,mass,"
                       "eccentricity,error,search_polarity,marker,marker_time_ns"));
  EXPECT_THAT(csv("small").rows(message()), MatchesRegex("eye,[0-9,]*,1,false,1,1,1,1,1,1,1,1,,,"));
  EXPECT_THAT(measuring_stages(plan.stages, message()), ElementsAre("source", "small", "large"));
}

TEST_F(Results, ColumnNamesNeverCollide) {
  use({{.type = "spots", .name = "frame"},
       {.type = "spots", .name = "a_minimum"},
       {.type = "radial_symmetry", .name = "a"}});
  EXPECT_THAT(csv().header(),
              MatchesRegex("stream,frame_id,.*,a_minimum_x,.*,frame_id_2,frame_x,.*,"
                           "a_minimum_id,a_minimum_x_2,.*"));
}

TEST_F(Results, TheDeclarationsNameTheCsvsColumnsAndTheFields) {
  use({{"pupil"}, {"spectrum"}, {"spots"}, {"spots"}});
  plan.source_tables = eye_truth_tables();
  frame.tables = make_tables(plan.source_tables);
  const v1::Declarations declared = declarations_of(plan);
  ASSERT_EQ(declared.csv_size(), 5);
  for (const v1::CsvLayout& layout : declared.csv()) {
    std::vector<std::string> names;
    for (const v1::CsvColumn& column : layout.columns()) names.push_back(column.name());
    EXPECT_EQ(fmt::format("{}", fmt::join(names, ",")), csv(layout.stage()).header());
  }
  std::vector<std::string> places;
  for (int index = 0; const v1::TableInfo& table : declared.tables()) {
    EXPECT_EQ(table.field(), message().tables(index++).field());
    places.push_back(table.field() + "@" + table.space());
  }
  EXPECT_THAT(places, ElementsAre("truth.pupil@", "truth.reflections@", "pupil@", "reflections@",
                                  "spots@spectrum", "@spectrum", "@spectrum", "@spectrum"));
}

// Clients find a column in such a field by its name.
TEST_F(Results, EachDocumentedFieldHasItsColumnsUnderTheirNames) {
  for (const char* type : {"pupil", "spots", "stats"}) {
    use({{type}});
    Table& table = tables[0];
    const std::vector<ColumnSpec>& columns = table.spec().columns;
    table.add_row();
    for (std::size_t index = 0; index < columns.size(); ++index) table.set(0, index, index + 1);
    v1::Result fields = message();
    fields.clear_tables();
    for (std::size_t index = 0; index < columns.size(); ++index) {
      if (columns[index].type == ColumnType::list) continue;
      EXPECT_THAT(to_json(fields),
                  HasSubstr(fmt::format("\"{}\":{}", columns[index].name, index + 1)));
    }
    EXPECT_FALSE(
        compare_tables(tables, read_tables(fields, declare_tables(plan.stages)), Match::exact));
  }
}

TEST_F(Results, EveryTypeOfColumnComesBack) {
  const TableSpecs specs = declare_source_tables({{.columns = {{"n"},
                                                               {"i", ColumnType::integer},
                                                               {"f", ColumnType::flag},
                                                               {"t", ColumnType::text},
                                                               {"l", ColumnType::list},
                                                               {"gap", ColumnType::integer}}}});
  frame.tables = make_tables(specs);
  frame.tables[0].add_row(0.5, 100000, true, "=a,b", std::vector{1.5, 2.0});
  EXPECT_THAT(to_json(message()), EndsWith(R"({"source":{"n":0.5,"i":100000,"f":true,"t":"=a,b",)"
                                           R"("l":[1.5,2],"gap":null}},"run_id":0,"markers":[]})"));
  EXPECT_THAT(csv().rows(message()), EndsWith(R"(,0.5,100000,true,"'=a,b",1.5 2,,,,0,)"));
  EXPECT_FALSE(compare_tables(frame.tables, read_tables(message(), specs), Match::exact));
}

TEST_F(Results, ATableWithWrongCountsIsReadAsFarAsItGoes) {
  use({{"spots"}, {"spots"}});
  add_spot(tables[2], {1, 2, 3, 4, 5, 6, 7, 8});
  v1::Result damaged = message();
  v1::Table& table = *damaged.mutable_tables(2);
  table.set_rows(UINT32_MAX);
  table.mutable_columns(1)->add_numbers(9);
  table.mutable_columns(2)->clear_numbers();
  EXPECT_THAT(
      csv("spots_2").rows(damaged),
      MatchesRegex(".*,2,false,5,1,nan,3,4,6,7,8,,,\n.*,2,false,,9,nan,nan,nan,nan,nan,nan,,,"));
}

TEST_F(Results, CsvQuotesNames) {
  frame = {.id = 3, .name = "a,\"b\".png"};
  EXPECT_THAT(CsvTable({}, message()).rows(message()), StartsWith(R"(eye,3,"a,""b"".png",0,)"));
}

TEST(Json, NumbersThatAreNotFiniteAreNull) {
  v1::Extremum extremum;
  extremum.set_x(std::numeric_limits<double>::quiet_NaN());
  extremum.set_y(-std::numeric_limits<double>::infinity());
  extremum.set_value(-std::numeric_limits<double>::min());
  EXPECT_EQ(to_json(extremum), R"({"x":null,"y":null,"value":-2.2250738585072014e-308})");
}

template <typename Message>
void expect_protobuf_reads_it_back(const Message& message) {
  const std::string json = to_json(message);
  Message parsed;
  ASSERT_TRUE(google::protobuf::util::JsonStringToMessage(json, &parsed).ok()) << json;
  EXPECT_EQ(parsed.DebugString(), message.DebugString());
}

// A list of spots is printed without reflection, and a single one with it.
TEST(Json, ListedSpotsHaveEveryFieldOfTheMessage) {
  v1::Truth truth;
  v1::Spot& spot = *truth.add_spots();
  spot.set_x(-std::numeric_limits<double>::min());
  spot.set_y(0.1F);
  spot.set_score(std::numeric_limits<double>::infinity());
  spot.set_id(std::numeric_limits<std::uint64_t>::max());
  EXPECT_THAT(to_json(truth), HasSubstr(R"("spots":[)" + to_json(spot) + "]"));
}

TEST(Json, ProtobufReadsBackMapsEnumsOneofsAndBytes) {
  v1::Catalog catalog;
  fill_stage_types(catalog);
  EXPECT_EQ(catalog.stage_types_size(), stage_types().size());
  fill_plan(*catalog.add_streams(), {.revision = 2,
                                     .stages = resolve_stages({{"separable"}, {"yuv420"}}),
                                     .outputs = {{"source", {PixelFormat::nv12, 4, 2}}}});
  EXPECT_THAT(to_json(catalog), HasSubstr(R"("format":"PIXEL_FORMAT_NV12","width":4,"height":2)"));
  expect_protobuf_reads_it_back(catalog);

  v1::Image image;
  for (const char byte : {'\xff', '\0', '\xfb', 'a'}) {
    image.mutable_data()->push_back(byte);
    expect_protobuf_reads_it_back(image);
  }
}

TEST(Utf8, ReplacesOnlyWhatIsMalformed) {
  EXPECT_EQ(valid_utf8("a\u00e9\u20ac\U0001F441"), "a\u00e9\u20ac\U0001F441");
  for (const char* bad :
       {"\xc0\xaf", "\xe0\x80\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x82"}) {
    std::string replaced;
    for (const char* byte = bad; *byte != 0; ++byte) replaced += "\uFFFD";
    EXPECT_EQ(valid_utf8(bad), replaced);
  }
}

TEST(Messages, EachPixelFormatKeepsItsName) {
  for (const FormatInfo& format : all_formats()) {
    EXPECT_THAT(v1::PixelFormat_Name(to_message(format.format)),
                testing::StrCaseEq(fmt::format("pixel_format_{}", format.name)));
    EXPECT_EQ(from_message(to_message(format.format)), format.format);
  }
  EXPECT_EQ(from_message(v1::COLOR_MATRIX_BT709), ColorMatrix::bt709);
  EXPECT_EQ(to_message(ColorRange::full), v1::COLOR_RANGE_FULL);
  EXPECT_THROW(from_message(v1::PIXEL_FORMAT_UNSPECIFIED), UsageError);
  EXPECT_THROW(from_message(static_cast<v1::PixelFormat>(v1::PixelFormat_MAX + 1)), UsageError);
  EXPECT_THROW(from_message(static_cast<v1::ColorRange>(-1)), UsageError);
}

TEST(Messages, ValuesKeepTheirType) {
  for (const ParamValue& value : std::vector<ParamValue>{false, std::int64_t{0}, 0.5,
                                                         std::string("x"), std::vector{1.0, 2.0}}) {
    EXPECT_EQ(from_message(to_message(value)), value);
  }
  EXPECT_THROW(from_message(v1::Value()), UsageError);
}

}  // namespace
}  // namespace fovea
