// Builds the answers that to_json_text() prints.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "daemon/config/param_node.hpp"

namespace fovea {

// A key is empty for the root, and for an element of a list.
inline TomlNode json_object(std::string key, std::vector<TomlNode> fields = {}) {
  return {.kind = TomlNode::Kind::table, .key = std::move(key), .children = std::move(fields)};
}

inline TomlNode json_list(std::string key, std::vector<TomlNode> elements = {}) {
  return {.kind = TomlNode::Kind::list, .key = std::move(key), .children = std::move(elements)};
}

// Of strings or paths.
template <typename Texts>
TomlNode json_texts(std::string key, const Texts& texts) {
  TomlNode list = json_list(std::move(key));
  for (const auto& text : texts) list.children.push_back(node_of({}, std::string(text)));
  return list;
}

}  // namespace fovea
