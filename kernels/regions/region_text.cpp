#include "kernels/regions/region_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <set>
#include <string>
#include <utility>
#include <variant>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"

namespace fovea {
namespace {

constexpr std::size_t kMaxRegions = 2048;
constexpr std::size_t kMaxVertices = 65536;  // Of all regions together.
constexpr double kMaxCoordinate = 2 * kMaxImageSide;
constexpr double kMinSize = 0.01;
constexpr std::string_view kDefaultName = "roi";
constexpr std::string_view kWholeImage = "all";
constexpr std::string_view kExample = "rect(10, 20, 100, 50)";
constexpr const char* kRegionHelp =
    "rect(left, top, width, height), circle(x, y, radius), ellipse(x, y, a, b, angle_deg), "
    "polygon(x, y, x, y, ...) or all. Add grid(columns, rows, step_x, step_y) to repeat it.";

struct Form {
  std::string_view word;
  std::size_t min_numbers;
  std::size_t max_numbers;
  std::string_view takes;
};

constexpr auto kForms = std::to_array<Form>({
    {"rect", 4, 4, "4 numbers (left, top, width, height)"},
    {"circle", 3, 3, "3 numbers (x, y, radius)"},
    {"ellipse", 4, 5, "4 or 5 numbers (x, y, a, b, angle_deg)"},
    {"polygon", 6, 2 * kMaxVertices, "the x and y of 3 to 65536 vertices"},
    {kWholeImage, 0, 0, "no numbers"},
    {"grid", 3, 4, "3 or 4 numbers (columns, rows, step_x, step_y)"},
});

// A word and the numbers after it.
struct Term {
  const Form* form = nullptr;
  std::vector<double> numbers;
};

// As on a well plate: A to Z, and then AA.
std::string row_letters(int row) {
  constexpr int kLetters = 26;
  const std::string last(1, static_cast<char>('A' + row % kLetters));
  return row < kLetters ? last : row_letters(row / kLetters - 1) + last;
}

bool lie_on_a_line(const std::vector<Point>& points) {
  const Point first = points.front();
  const auto distance = [&](Point point) {
    return std::hypot(point.x - first.x, point.y - first.y);
  };
  const Point far = std::ranges::max(points, {}, distance);
  return std::ranges::all_of(points, [&](Point point) {
    return (point.x - first.x) * (far.y - first.y) == (point.y - first.y) * (far.x - first.x);
  });
}

// Reads one parameter, and appends its regions.
class RegionParser {
 public:
  RegionParser(std::string name, std::vector<Region>& regions)
      : name_(std::move(name)), regions_(regions) {}

  void parse(std::string_view text) {
    const std::vector<Term> terms = split(text);
    if (terms.empty()) refuse(fmt::format("give it a shape, such as {}", kExample));
    if (terms[0].form->word == "grid") {
      refuse("a grid follows the shape that it repeats, as in circle(40, 40, 15) grid(12, 8, 36)");
    }
    const bool has_grid = terms.size() > 1 && terms[1].form->word == "grid";
    if (terms.size() > (has_grid ? 2 : 1)) {
      refuse(fmt::format("a region has one shape, so give '{}' a name of its own",
                         terms[has_grid ? 2 : 1].form->word));
    }
    std::ranges::for_each(terms, [&](const Term& term) { check_count(term); });
    Region region = shape_of(terms[0]);
    region.setting = regions_.empty() ? 0 : regions_.back().setting + 1;
    if (has_grid) return add_grid(region, terms[1].numbers);
    check_room(region, 1);
    regions_.push_back(std::move(region));
  }

 private:
  [[noreturn]] void refuse(const std::string& problem) const {
    throw SettingError(name_, fmt::format("regions: '{}': {}", name_, problem));
  }

  // Brackets only separate, so that a list of points can be pasted from any program.
  std::vector<Term> split(std::string_view text) const {
    constexpr std::string_view kSeparators = " \t\r\n,;()[]";
    std::vector<Term> terms;
    while (!text.empty()) {
      const std::string_view token = text.substr(0, text.find_first_of(kSeparators));
      text.remove_prefix(std::max<std::size_t>(token.size(), 1));
      if (token.empty()) continue;
      const auto number = parse_number<double>(token);
      if (!number) {
        terms.push_back({&form_named(token, terms)});
      } else if (terms.empty()) {
        refuse(fmt::format("name the shape before its numbers, as in {}", kExample));
      } else if (std::abs(*number) <= kMaxCoordinate) {
        terms.back().numbers.push_back(*number);
      } else {
        refuse(fmt::format("{0} is not a number from -{1} to {1}", token, kMaxCoordinate));
      }
    }
    return terms;
  }

  const Form& form_named(std::string_view token, const std::vector<Term>& before) const {
    const std::string word = lower_case(token);
    const auto* found = std::ranges::find(kForms, word == "rectangle" ? "rect" : word, &Form::word);
    if (found != kForms.end()) return *found;
    const bool begins_with_letter = word[0] >= 'a' && word[0] <= 'z';
    if (!before.empty()) {
      const auto& [form, numbers] = before.back();
      if (!begins_with_letter || numbers.size() < form->min_numbers) {
        refuse(fmt::format("'{}' is not a number; {} takes {}", token, form->word, form->takes));
      }
    }
    std::vector<std::string> words;
    for (const Form& form : kForms) words.emplace_back(form.word);
    const std::string hint = name_ == "object" || name_ == "count"
                                 ? fmt::format(". The stage to count is '{}'", kObjectsKey)
                                 : "";
    refuse(unknown_name_message("shape", token, words) + hint);
  }

  void check_count(const Term& term) const {
    const Form& form = *term.form;
    const std::size_t count = term.numbers.size();
    const bool lacks_y = form.word == "polygon" && count % 2 != 0;
    if (count >= form.min_numbers && count <= form.max_numbers && !lacks_y) return;
    refuse(fmt::format("{} takes {}, but has {} number{}", form.word, form.takes, count,
                       count == 1 ? "" : "s"));
  }

  double size(std::string_view what, double value) const {
    if (value >= kMinSize) return value;
    refuse(fmt::format("{} must be at least {}, not {}", what, kMinSize, value));
  }

  Region shape_of(const Term& term) const {
    const std::string_view word = term.form->word;
    const std::vector<double>& n = term.numbers;
    Region region{name_};
    if (word == "rect") {
      region.vertices = rectangle(n[0], n[1], size("the width", n[2]), size("the height", n[3]));
    } else if (word == "circle") {
      region.ellipse = {{n[0], n[1]}, size("the radius", n[2]), n[2]};
    } else if (word == "ellipse") {
      region.ellipse = {{n[0], n[1]}, size("a", n[2]), size("b", n[3]), n.size() > 4 ? n[4] : 0};
    } else if (word == "polygon") {
      for (std::size_t i = 0; i < n.size(); i += 2) region.vertices.push_back({n[i], n[i + 1]});
      if (lie_on_a_line(region.vertices)) refuse("the polygon's vertices lie on one line");
    }
    return region;
  }

  void check_room(const Region& region, double copies) const {
    if (static_cast<double>(regions_.size()) + copies > kMaxRegions) {
      refuse(fmt::format("a stage has at most {} regions", kMaxRegions));
    }
    std::size_t vertices = region.vertices.size() * static_cast<std::size_t>(copies);
    for (const Region& earlier : regions_) vertices += earlier.vertices.size();
    if (vertices > kMaxVertices) {
      refuse(fmt::format("a stage's regions have at most {} vertices in all", kMaxVertices));
    }
  }

  void add_grid(const Region& first, const std::vector<double>& numbers) {
    if (!first.ellipse && first.vertices.empty()) refuse("a grid cannot repeat the whole image");
    for (const double count : {numbers[0], numbers[1]}) {
      if (count >= 1 && count == std::floor(count)) continue;
      refuse(fmt::format("a grid's columns and rows are whole numbers from 1, not {}", count));
    }
    check_room(first, numbers[0] * numbers[1]);
    for (int row = 0; row < numbers[1]; ++row) {
      for (int column = 0; column < numbers[0]; ++column) {
        Region& region = regions_.emplace_back(first);
        region.name = fmt::format("{}_{}{}", name_, row_letters(row), column + 1);
        const auto shift = [&](Point& point) {
          point = {point.x + column * numbers[2], point.y + row * numbers.back()};
        };
        if (region.ellipse) shift(region.ellipse->centre);
        std::ranges::for_each(region.vertices, shift);
      }
    }
  }

  std::string name_;
  std::vector<Region>& regions_;
};

// Formulas must be able to name it.
void check_region_name(const std::string& name) {
  if (is_valid_name(name) && name.find('-') == std::string::npos &&
      (name.front() < '0' || name.front() > '9')) {
    return;
  }
  throw SettingError(name, fmt::format("regions: '{}' cannot name a region: use letters, digits "
                                       "and '_', and do not begin with a digit",
                                       name));
}

}  // namespace

std::vector<ParamSpec> declare_regions(const ParamMap& given) {
  std::vector<ParamSpec> specs;
  const auto declare = [&](std::string_view name) {
    specs.push_back(ParamSpec::text(std::string(name), std::string(kWholeImage), kRegionHelp));
  };
  for (const auto& [name, value] : given) {
    if (name == kObjectsKey) continue;
    check_region_name(name);
    if (!std::holds_alternative<std::string>(value)) {
      throw SettingError(name, fmt::format(R"(regions: '{}' must be a shape such as "{}", not {})",
                                           name, kExample, to_string(value)));
    }
    if (specs.size() == kMaxRegions) {
      throw SettingError(name, fmt::format("regions: a stage has at most {} regions", kMaxRegions));
    }
    declare(name);
  }
  if (specs.empty()) declare(kDefaultName);
  return specs;
}

std::vector<Region> parse_regions(const ParamMap& params) {
  std::vector<Region> regions;
  std::set<std::string> names;
  for (const auto& [name, value] : params) {
    if (name == kObjectsKey) continue;
    RegionParser(name, regions).parse(std::get<std::string>(value));
    while (names.size() < regions.size()) {
      const std::string& added = regions[names.size()].name;
      if (names.insert(added).second) continue;
      throw SettingError(name, fmt::format("regions: a grid already has a region '{}'", added));
    }
  }
  if (regions.empty()) regions.push_back({std::string(kDefaultName)});
  return regions;
}

}  // namespace fovea
