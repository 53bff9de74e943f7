#include "daemon/http/foxglove/annotations.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "daemon/formats/messages/result.hpp"
#include "daemon/formats/messages/transform.hpp"
#include "kernels/overlay/outlines.hpp"

namespace fovea::foxglove {
namespace {

using ::foxglove::PointsAnnotation;

// Foxglove counts from the corner of a pixel, and Fovea from its centre.
constexpr double kCornerToCentre = 0.5;
constexpr int kEllipseCorners = 48;
constexpr int kStretchedCircleCorners = 16;
constexpr double kFontLineWidths = 12;
constexpr double kLetterWidth = 0.6;  // As a share of the font's size.
// Axes that differ by less than this share make a circle.
constexpr double kRoundness = 0.01;
// Lines are measured in the image's pixels, so a large image needs wider ones to look the same.
constexpr double kLineWidthsAcross = 480;

void set_color(::foxglove::Color& color, std::uint32_t rgb) {
  constexpr std::uint32_t kFull = 0xff;
  const auto share = [&](int shift) { return static_cast<double>(rgb >> shift & kFull) / kFull; };
  color.set_r(share(16));
  color.set_g(share(8));
  color.set_b(share(0));
  color.set_a(1);
}

void place(::foxglove::Point2& point, const Outline& outline, Point offset) {
  point.set_x(outline.centre.x + offset.x + kCornerToCentre);
  point.set_y(outline.centre.y + offset.y + kCornerToCentre);
}

class Canvas {
 public:
  Canvas(const google::protobuf::Timestamp& time, const OutlineList& outlines, double line_width)
      : outlines_(outlines), line_width_(line_width) {
    *shapes_.mutable_timestamp() = time;
  }

  void draw(const Outline& outline) {
    if (outline.shape == Shape::polygons) return draw_named_polygon(outline);
    const auto [x, y] = outline.half_size;
    if (outline.shape == Shape::points) {
      draw_lines(outline, PointsAnnotation::LINE_LIST, {{-x, 0}, {x, 0}, {0, -y}, {0, y}});
    } else if (outline.shape == Shape::boxes) {
      draw_lines(outline, PointsAnnotation::LINE_LOOP, {{-x, -y}, {x, -y}, {x, y}, {-x, y}});
    } else if (outline.shape == Shape::circles) {
      draw_circle(outline);
    } else {
      draw_polygon(outline, kEllipseCorners);
    }
    if (!outline.label.empty()) draw_label(outline, {-x, -y});
  }

  // A panel that synchronises shows no image until an annotation has its time, so it would stand
  // still during a blink.
  ::foxglove::ImageAnnotations finish() {
    if (shapes_.circles().empty() && shapes_.points().empty()) {
      styled(*shapes_.add_points(), {}).set_type(PointsAnnotation::POINTS);
    }
    return std::move(shapes_);
  }

 private:
  template <typename Annotation>
  Annotation& styled(Annotation& shape, const Outline& outline) const {
    *shape.mutable_timestamp() = shapes_.timestamp();
    shape.set_thickness(line_width_);
    set_color(*shape.mutable_outline_color(), outline.color);
    shape.mutable_fill_color()->set_a(0);
    return shape;
  }

  PointsAnnotation& draw_lines(const Outline& outline, PointsAnnotation::Type type,
                               std::initializer_list<Point> offsets) {
    PointsAnnotation& lines = styled(*shapes_.add_points(), outline);
    lines.set_type(type);
    for (const Point offset : offsets) place(*lines.add_points(), outline, offset);
    return lines;
  }

  void draw_circle(const Outline& outline) {
    const Point first = outline.first_axis;
    const Point second = outline.second_axis;
    const double radius = std::hypot(first.x, first.y);
    // In a flipped image, the second axis lies on the other side of the first.
    const double side = std::copysign(1.0, first.x * second.y - first.y * second.x);
    if (std::hypot(second.x + side * first.y, second.y - side * first.x) > kRoundness * radius) {
      return draw_polygon(outline, kStretchedCircleCorners);
    }
    ::foxglove::CircleAnnotation& circle = styled(*shapes_.add_circles(), outline);
    place(*circle.mutable_position(), outline, {});
    circle.set_diameter(2 * radius);
  }

  void draw_polygon(const Outline& outline, int corners) {
    PointsAnnotation& loop = draw_lines(outline, PointsAnnotation::LINE_LOOP, {});
    for (int corner = 0; corner < corners; ++corner) {
      const double angle = 2 * std::numbers::pi * corner / corners;
      const double along = std::cos(angle);
      const double across = std::sin(angle);
      place(*loop.add_points(), outline,
            {along * outline.first_axis.x + across * outline.second_axis.x,
             along * outline.first_axis.y + across * outline.second_axis.y});
    }
  }

  void draw_named_polygon(const Outline& outline) {
    PointsAnnotation& loop = draw_lines(outline, PointsAnnotation::LINE_LOOP, {});
    for (const Point vertex : outlines_.vertices(outline)) place(*loop.add_points(), {}, vertex);
    const double font_size = kFontLineWidths * line_width_;
    const double width = kLetterWidth * font_size * static_cast<double>(outline.label.size());
    const std::optional<Point> corner = outlines_.place_label(outline, {width, font_size});
    if (outline.label.empty() || !corner) return;
    draw_label({.color = outline.color, .label = outline.label},
               {corner->x, corner->y + font_size});
  }

  // Its bottom left corner lies at `offset` from the centre.
  void draw_label(const Outline& outline, Point offset) {
    ::foxglove::TextAnnotation& text = *shapes_.add_texts();
    *text.mutable_timestamp() = shapes_.timestamp();
    place(*text.mutable_position(), outline, offset);
    text.mutable_text()->assign(outline.label);
    text.set_font_size(kFontLineWidths * line_width_);
    set_color(*text.mutable_text_color(), outline.color);
    text.mutable_background_color()->set_a(0);
  }

  const OutlineList& outlines_;
  double line_width_;
  ::foxglove::ImageAnnotations shapes_;
};

}  // namespace

::foxglove::ImageAnnotations annotate(const v1::Image& image, const v1::Result& result,
                                      const google::protobuf::Timestamp& time) {
  const ImageSpec spec{.width = static_cast<int>(image.width()),
                       .height = static_cast<int>(image.height())};
  const Transform to_source = transform_of(image);
  const double line_width = std::max(1.0, std::max(spec.width, spec.height) / kLineWidthsAcross);
  OutlineList outlines({.spec = spec, .to_source = to_source, .space = image.space()}, line_width);
  Canvas canvas(time, outlines, line_width);

  TableSpecs drawn;
  for (const v1::Table& table : result.tables()) {
    if (table.shape() != v1::SHAPE_VALUES) drawn.push_back(spec_of(table));
  }
  const std::vector<Table> tables = read_tables(result, drawn);
  for (const Outline& outline : outlines.trace(tables)) canvas.draw(outline);
  return canvas.finish();
}

}  // namespace fovea::foxglove
