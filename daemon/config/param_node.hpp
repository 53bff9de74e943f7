#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "daemon/config/toml_node.hpp"

namespace fovea {

// A parameter as a config would hold it.
inline TomlNode node_of(std::string key, const ParamValue& value) {
  TomlNode node{.key = std::move(key), .value = value};
  if (const auto* numbers = std::get_if<std::vector<double>>(&value)) {
    node.kind = TomlNode::Kind::list;
    for (const double number : *numbers) node.children.push_back({.value = number});
  }
  return node;
}

}  // namespace fovea
