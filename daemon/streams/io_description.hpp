// Sources and sinks as JSON, from which a client builds its forms.
#pragma once

#include <string>

namespace fovea {

class HostedStream;

// Every kind of source, and every kind of sink that a config may list, with its parameters.
const std::string& io_types_json();

// A stream's source and sinks, without passwords. It may wait for the camera. Throws Error.
std::string stream_io_json(const HostedStream& stream);

}  // namespace fovea
