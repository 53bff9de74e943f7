#include "base/params.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <cmath>
#include <optional>

#include "base/error.hpp"
#include "base/name_list.hpp"

namespace fovea {
namespace {

std::optional<double> as_number(const ParamValue& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

bool in_range(const ParamSpec& spec, double value) {
  const bool needs_whole = spec.type == ParamType::integer || spec.type == ParamType::integers;
  return value >= spec.min && value <= spec.max && (!needs_whole || value == std::floor(value));
}

std::optional<ParamValue> checked_list(const ParamSpec& spec, const ParamValue& value) {
  std::vector<double> list;
  if (const auto* given = std::get_if<std::vector<double>>(&value)) list = *given;
  if (const auto single = as_number(value)) list = {*single};
  const bool valid = !list.empty() && list.size() <= spec.max_length &&
                     std::ranges::all_of(list, [&](double item) { return in_range(spec, item); });
  return valid ? std::optional<ParamValue>(list) : std::nullopt;
}

// The value in the variant alternative that the parameter's type calls for, if it is allowed.
std::optional<ParamValue> checked(const ParamSpec& spec, const ParamValue& value) {
  const auto number = as_number(value);
  const auto* text = std::get_if<std::string>(&value);
  switch (spec.type) {
    case ParamType::flag:
      if (std::holds_alternative<bool>(value)) return value;
      break;
    case ParamType::integer:
      if (number && in_range(spec, *number)) return static_cast<std::int64_t>(*number);
      break;
    case ParamType::number:
      if (number && in_range(spec, *number)) return *number;
      break;
    case ParamType::choice:
      if (text != nullptr && std::ranges::count(spec.choices, *text) > 0) return value;
      break;
    case ParamType::text:
      if (text == nullptr) break;
      if (!is_name_list(spec) || split_names(*text).size() <= spec.max_length) return value;
      break;
    case ParamType::integers:
    case ParamType::numbers:
      return checked_list(spec, value);
  }
  return std::nullopt;
}

std::string rejection(const ParamSpec& spec, const ParamValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (spec.type == ParamType::choice && text != nullptr) {
    return unknown_name_message(spec.name, *text, spec.choices);
  }
  const auto* list = std::get_if<std::vector<double>>(&value);
  constexpr std::size_t kMaxQuoted = 16;
  const std::string given = list != nullptr && list->size() > kMaxQuoted
                                ? fmt::format("this list of {}", list->size())
                                : to_string(value);
  // A fraction above 1 was probably given in other units, and its help explains the right ones.
  const bool is_fraction = spec.type == ParamType::number && spec.min == 0 && spec.max == 1;
  const std::string hint = is_fraction && as_number(value) > 1 ? ". " + spec.help : "";
  return fmt::format("'{}' must be {}, not {}{}", spec.name, spec.allowed(), given, hint);
}

}  // namespace

ParamSpec ParamSpec::flag(std::string name, bool default_value, std::string help) {
  return {std::move(name), ParamType::flag, default_value, std::move(help)};
}

ParamSpec ParamSpec::integer(std::string name, std::int64_t default_value, double min, double max,
                             std::string help) {
  return {std::move(name), ParamType::integer, default_value, std::move(help), min, max};
}

ParamSpec ParamSpec::number(std::string name, double default_value, double min, double max,
                            std::string help) {
  return {std::move(name), ParamType::number, default_value, std::move(help), min, max};
}

ParamSpec ParamSpec::choice(std::string name, std::vector<std::string> choices, std::string help) {
  ParamSpec spec{std::move(name), ParamType::choice, choices.front(), std::move(help)};
  spec.choices = std::move(choices);
  return spec;
}

ParamSpec ParamSpec::text(std::string name, std::string default_value, std::string help,
                          TextKind kind) {
  ParamSpec spec{std::move(name), ParamType::text, std::move(default_value), std::move(help)};
  spec.text_kind = kind;
  return spec;
}

ParamSpec ParamSpec::integers(std::string name, std::vector<double> default_value, double min,
                              double max, std::size_t max_length, std::string help) {
  ParamSpec spec =
      numbers(std::move(name), std::move(default_value), min, max, max_length, std::move(help));
  spec.type = ParamType::integers;
  return spec;
}

ParamSpec ParamSpec::numbers(std::string name, std::vector<double> default_value, double min,
                             double max, std::size_t max_length, std::string help) {
  ParamSpec spec{std::move(name), ParamType::numbers, std::move(default_value), std::move(help)};
  spec.min = min;
  spec.max = max;
  spec.max_length = max_length;
  return spec;
}

std::string ParamSpec::allowed() const {
  switch (type) {
    case ParamType::flag:
      return "true or false";
    case ParamType::integer:
      return fmt::format("a whole number from {} to {}", min, max);
    case ParamType::number:
      return fmt::format("a number from {} to {}", min, max);
    case ParamType::choice:
      return fmt::format("one of {}", fmt::join(choices, ", "));
    case ParamType::text:
      return is_name_list(*this) ? fmt::format("a list of up to {} names", max_length) : "a string";
    case ParamType::integers:
      return fmt::format("a list of 1 to {} whole numbers from {} to {}", max_length, min, max);
    case ParamType::numbers:
      return fmt::format("a list of 1 to {} numbers from {} to {}", max_length, min, max);
  }
  return {};
}

std::string to_string(const ParamValue& value) {
  struct Printer {
    std::string operator()(bool flag) const { return flag ? "true" : "false"; }
    std::string operator()(std::int64_t whole) const { return fmt::to_string(whole); }
    std::string operator()(double real) const { return fmt::to_string(real); }
    std::string operator()(const std::string& text) const { return fmt::format("{:?}", text); }
    std::string operator()(const std::vector<double>& list) const {
      return fmt::format("[{}]", fmt::join(list, ", "));
    }
  };
  return std::visit(Printer{}, value);
}

Params::Params(std::string_view owner, std::span<const ParamSpec> specs, const ParamMap& given)
    : specs_(specs) {
  std::vector<std::string> names;
  for (const ParamSpec& spec : specs) {
    names.push_back(spec.name);
    values_[spec.name] = spec.default_value;
  }
  for (const auto& [name, value] : given) {
    const auto spec = std::ranges::find(specs, name, &ParamSpec::name);
    if (spec == specs.end()) {
      throw SettingError(
          name, fmt::format("{}: {}", owner, unknown_name_message("parameter", name, names)));
    }
    auto accepted = checked(*spec, value);
    if (!accepted) throw SettingError(name, fmt::format("{}: {}", owner, rejection(*spec, value)));
    values_[name] = std::move(*accepted);
  }
}

Params Params::owning(std::string_view owner, std::vector<ParamSpec> specs, const ParamMap& given) {
  auto owned = std::make_shared<const std::vector<ParamSpec>>(std::move(specs));
  Params params(owner, *owned, given);
  params.owned_specs_ = std::move(owned);
  return params;
}

const ParamValue& Params::at(std::string_view name) const {
  const auto found = values_.find(name);
  assert(found != values_.end());
  return found->second;
}

bool Params::flag(std::string_view name) const { return std::get<bool>(at(name)); }

std::int64_t Params::integer(std::string_view name) const {
  return std::get<std::int64_t>(at(name));
}

double Params::number(std::string_view name) const { return std::get<double>(at(name)); }

const std::string& Params::text(std::string_view name) const {
  return std::get<std::string>(at(name));
}

const std::vector<double>& Params::list(std::string_view name) const {
  return std::get<std::vector<double>>(at(name));
}

int Params::choice_index(std::string_view name) const {
  const auto& choices = std::ranges::find(specs_, name, &ParamSpec::name)->choices;
  return static_cast<int>(std::ranges::find(choices, text(name)) - choices.begin());
}

}  // namespace fovea
