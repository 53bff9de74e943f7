// A parameter that is a list of names. A config gives it as a list of strings, or as one string
// with commas, which is how it is kept. A comma within a name has a backslash before it.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/params.hpp"
#include "base/text.hpp"

namespace fovea {

inline ParamSpec name_list_param(std::string name, std::size_t max_length, std::string help) {
  ParamSpec spec = ParamSpec::text(std::move(name), "", std::move(help));
  spec.max_length = max_length;
  return spec;
}

inline bool is_name_list(const ParamSpec& spec) {
  return spec.type == ParamType::text && spec.max_length > 0;
}

inline std::vector<std::string> split_names(std::string_view text) {
  std::vector<std::string> names;
  while (!text.empty()) {
    std::string name;
    std::size_t comma = text.find(',');
    for (; comma != text.npos && text.substr(0, comma).ends_with('\\'); comma = text.find(',')) {
      name.append(text.substr(0, comma - 1)).push_back(',');
      text.remove_prefix(comma + 1);
    }
    names.emplace_back(trim(name.append(text.substr(0, comma))));
    text.remove_prefix(comma == text.npos ? text.size() : comma + 1);
  }
  return names;
}

inline std::string join_names(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) {
    if (&name != names.data()) text += text.ends_with('\\') ? " , " : ", ";
    for (const char letter : name) text += letter == ',' ? "\\," : std::string(1, letter);
  }
  return text;
}

}  // namespace fovea
