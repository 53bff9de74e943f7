#include "kernels/warp/storage_text.hpp"

#include <cstddef>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace fovea::warp {
namespace {

// The parsers recurse without a limit. Each level of nesting takes at least one such mark.
constexpr std::size_t kMaxStructureMarks = 12000;

bool begins_number(std::string_view text) {
  return !text.empty() && ((text[0] >= '0' && text[0] <= '9') || text[0] == '.');
}

void check_structure(std::string_view text) {
  std::size_t marks = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c >= 0 && c < ' ' && c != '\n' && c != '\t') throw Error("it is not text");
    const bool is_dash = c == '-' && !begins_number(text.substr(i + 1));
    if (is_dash || c == '[' || c == '{' || c == '<' || c == ':') ++marks;
  }
  if (marks > kMaxStructureMarks) {
    throw Error("it has too many entries; save the calibration without its image points");
  }
  for (const char* base64 :
       {"$base64$", "!binary", "^binary", ":binary", "\"binary\"", "'binary'"}) {
    if (text.find(base64) != text.npos) throw Error("it is in Base64; save it as plain numbers");
  }
}

// Python's YAML does not indent a list under its key, which cv::FileStorage insists on.
class ListIndenter {
 public:
  // Takes each line in turn, and returns the indent that it needs.
  std::size_t indent_of(std::string_view words, std::size_t indent) {
    const bool is_item = words.starts_with("- ");
    std::erase_if(open_lists_,
                  [&](std::size_t list) { return list > indent || (list == indent && !is_item); });
    if (is_item && key_indent_ == indent) open_lists_.push_back(indent);
    key_indent_ = words.ends_with(':') ? indent + words.find_first_not_of("- ") : words.npos;
    return indent + open_lists_.size();
  }

 private:
  std::vector<std::size_t> open_lists_;  // The indents of such lists that the line is in.
  std::size_t key_indent_ = std::string_view::npos;  // If the line before was a key alone.
};

// The first document alone, under the header that ROS leaves out.
std::string yaml_text(std::string_view rest) {
  std::string text;
  ListIndenter indenter;
  while (!rest.empty()) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    const std::string_view words = take_field(rest, '\n');
    if (words.empty() || words[0] == '#' || line[0] == '%') continue;
    if (words.starts_with("---") || words.starts_with("...")) {
      if (text.empty()) continue;
      break;
    }
    if (words[0] == ':') throw Error("it has an entry without a name");
    // The parser takes what is indented less than the first entry for another document.
    const std::size_t indent = text.empty() ? 0 : words.data() - line.data();
    text.append(indenter.indent_of(words, indent), ' ').append(words) += '\n';
  }
  // After an entry of our own, the document can only be a map.
  return "%YAML:1.0\n---\nfovea: 1\n" + text;
}

// cv::FileStorage does not know `null`. What it becomes within a string does not matter.
std::string json_text(std::string_view contents) {
  constexpr std::string_view kNull = "null";
  std::string text = std::string(contents) + '\n';
  for (std::size_t at = text.find(kNull); at != text.npos; at = text.find(kNull, at)) {
    text.replace(at, kNull.size(), "0.00");
  }
  return text;
}

}  // namespace

std::string storage_text(std::string_view contents) {
  const std::string_view text = trim(contents);
  check_structure(text);
  if (text.starts_with('{')) return json_text(text);
  if (!text.starts_with('<')) return yaml_text(text);
  if (!text.ends_with("</opencv_storage>")) {
    throw Error("it does not end with </opencv_storage>, as OpenCV's XML does");
  }
  const char* header = text.starts_with("<?xml") ? "" : "<?xml version=\"1.0\"?>\n";
  return header + std::string(text) + '\n';
}

}  // namespace fovea::warp
