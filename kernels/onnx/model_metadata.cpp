#include "kernels/onnx/model_metadata.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "kernels/onnx/parameters.hpp"

namespace fovea::onnx {
namespace {

std::string_view metadata_value(const Network& network, std::string_view key) {
  const auto found = network.metadata.find(key);
  return found != network.metadata.end() ? trim(found->second) : std::string_view();
}

// Takes the symbol off the start of `text`, and the blanks around it, if it is there.
bool take_symbol(std::string_view& text, char symbol) {
  text = trim(text);
  if (!text.starts_with(symbol)) return false;
  text = trim(text.substr(1));
  return true;
}

void append_utf8(std::string& text, std::uint32_t code) {
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const std::uint32_t lead = trailing == 0 ? 0 : 0xff80U >> trailing;
  text += static_cast<char>(lead | code >> 6 * trailing);
  for (int shift = 6 * (trailing - 1); shift >= 0; shift -= 6) {
    text += static_cast<char>(0x80 | (code >> shift & 0x3f));
  }
}

std::uint32_t take_hex(std::string_view& text, std::size_t digits) {
  const std::string_view number = text.substr(0, digits);
  text.remove_prefix(number.size());
  return parse_integer<std::uint32_t>(number, 16).value_or('?');
}

// `text` follows a backslash, and is not empty.
void take_escape(std::string_view& text, std::string& label) {
  const char kind = text.front();
  text.remove_prefix(1);
  if (kind != 'x' && kind != 'u' && kind != 'U') {
    label += std::string_view("bfnrt").find(kind) != std::string_view::npos ? ' ' : kind;
    return;
  }
  std::uint32_t code = take_hex(text, kind == 'x' ? 2 : kind == 'u' ? 4 : 8);
  const bool is_high_surrogate = code >= 0xd800 && code < 0xdc00;
  if (is_high_surrogate && text.starts_with("\\u")) {
    text.remove_prefix(2);
    code = 0x10000 + ((code & 0x3ff) << 10 | (take_hex(text, 4) & 0x3ff));
  }
  append_utf8(label, code);
}

// A quoted string, or a bare word such as a number.
std::optional<std::string> take_literal(std::string_view& text) {
  if (!text.starts_with('\'') && !text.starts_with('"')) {
    const std::string_view word = text.substr(0, text.find_first_of(":,]}"));
    text.remove_prefix(word.size());
    return word.empty() ? std::nullopt : std::optional(std::string(trim(word)));
  }
  const char quote = text.front();
  text.remove_prefix(1);
  for (std::string literal; !text.empty();) {
    const char letter = text.front();
    text.remove_prefix(1);
    if (letter == quote) return literal;
    if (letter == '\\' && !text.empty()) {
      take_escape(text, literal);
    } else {
      literal += letter;
    }
  }
  return std::nullopt;
}

std::string printable_label(std::string label) {
  std::ranges::replace_if(
      label, [](unsigned char letter) { return letter < ' '; }, ' ');
  return valid_utf8(trim(label));
}

}  // namespace

std::vector<std::string> stated_labels(const Network& network) {
  std::string_view text = metadata_value(network, "names");
  const bool has_keys = take_symbol(text, '{');
  if (!has_keys && !take_symbol(text, '[')) return {};
  std::vector<std::string> labels;
  while (!take_symbol(text, has_keys ? '}' : ']')) {
    std::optional<std::size_t> index = labels.size();
    if (has_keys) index = parse_integer<std::size_t>(take_literal(text).value_or(""));
    if (!index || *index >= kMaxLabels || (has_keys && !take_symbol(text, ':'))) return {};
    const std::optional<std::string> label = take_literal(text);
    if (!label) return {};
    while (labels.size() <= *index) labels.push_back(std::to_string(labels.size()));
    if (!printable_label(*label).empty()) labels[*index] = printable_label(*label);
    take_symbol(text, ',');
  }
  return labels;
}

std::optional<InputSize> stated_size(const Network& network) {
  std::string_view text = metadata_value(network, "imgsz");
  if (take_symbol(text, '[') || take_symbol(text, '(')) text = text.substr(0, text.size() - 1);
  const int height = parse_integer<int>(take_field(text, ',')).value_or(0);
  const int width = text.empty() ? height : parse_integer<int>(trim(text)).value_or(0);
  if (std::min(width, height) < 1 || std::max(width, height) > kMaxTensorSide) return std::nullopt;
  return InputSize{width, height};
}

}  // namespace fovea::onnx
