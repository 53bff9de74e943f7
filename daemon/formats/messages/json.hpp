#pragma once

#include <string>
#include <string_view>

namespace google::protobuf {
class Message;
}

namespace fovea {

// Any message as one line of JSON, without a newline, under its .proto field names.
//
// Protobuf's own printer quotes 64-bit integers. Here every number is a
// JSON number, or null when it is not finite. Zeros and empty lists are printed, and sub-messages
// that are absent are left out. Enums are their names, maps are objects in key order, and bytes are
// base64. A Result's tables are printed by stage under "stages", as docs/reference/results.md
// describes.
std::string to_json(const google::protobuf::Message& message);
void append_json(std::string& json, const google::protobuf::Message& message);

// A JSON string, with its quotes.
std::string to_json_string(std::string_view text);
std::string to_json_base64(std::string_view bytes);

}  // namespace fovea
