// Parameters of stages and sources: their descriptions, and values checked against those.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace fovea {

using ParamValue = std::variant<bool, std::int64_t, double, std::string, std::vector<double>>;
// Values as a user gave them: unchecked, without defaults.
using ParamMap = std::map<std::string, ParamValue, std::less<>>;

enum class ParamType : std::uint8_t { flag, integer, number, choice, text, integers, numbers };

// What a text parameter holds. All but `plain` and `data_file` count as a user's own code.
enum class TextKind : std::uint8_t { plain, code, code_file, image_file, data_file, model_file };

struct ParamSpec {
  std::string name;
  ParamType type = ParamType::flag;
  ParamValue default_value;
  std::string help;
  double min = 0;  // Inclusive, for numbers and for each element of a list.
  double max = 0;
  std::vector<std::string> choices;
  std::size_t max_length = 0;  // A list has 1 to this many elements.
  TextKind text_kind = TextKind::plain;
  // An integer that counts how often something was asked for. A client's `true` adds one.
  bool is_action = false;

  static ParamSpec flag(std::string name, bool default_value, std::string help);
  static ParamSpec integer(std::string name, std::int64_t default_value, double min, double max,
                           std::string help);
  static ParamSpec number(std::string name, double default_value, double min, double max,
                          std::string help);
  // The first choice is the default.
  static ParamSpec choice(std::string name, std::vector<std::string> choices, std::string help);
  static ParamSpec text(std::string name, std::string default_value, std::string help,
                        TextKind kind = TextKind::plain);
  static ParamSpec integers(std::string name, std::vector<double> default_value, double min,
                            double max, std::size_t max_length, std::string help);
  static ParamSpec numbers(std::string name, std::vector<double> default_value, double min,
                           double max, std::size_t max_length, std::string help);

  // "a number from 0.1 to 20"
  std::string allowed() const;
};

// The value as TOML.
std::string to_string(const ParamValue& value);

// A checked value for every parameter. Asking for a name that was not described is a bug.
class Params {
 public:
  Params() = default;
  // Throws SettingError for an unknown name, a wrong type or a value out of range. `owner` begins
  // the message. `specs` must outlive this object.
  Params(std::string_view owner, std::span<const ParamSpec> specs, const ParamMap& given);
  // The same, and it keeps the descriptions itself.
  static Params owning(std::string_view owner, std::vector<ParamSpec> specs, const ParamMap& given);

  bool flag(std::string_view name) const;
  std::int64_t integer(std::string_view name) const;
  double number(std::string_view name) const;
  const std::string& text(std::string_view name) const;
  const std::vector<double>& list(std::string_view name) const;
  // The position among the choices, as an enum that lists them in the same order.
  template <typename Enum>
  Enum choice(std::string_view name) const {
    return static_cast<Enum>(choice_index(name));
  }

  const ParamMap& values() const { return values_; }

 private:
  const ParamValue& at(std::string_view name) const;
  int choice_index(std::string_view name) const;

  std::shared_ptr<const std::vector<ParamSpec>> owned_specs_;
  std::span<const ParamSpec> specs_;
  ParamMap values_;
};

}  // namespace fovea
