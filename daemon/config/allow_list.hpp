// Holds what a client asks for to the paths and addresses that [api] allows.
#pragma once

#include <filesystem>

#include "daemon/config/api_table.hpp"
#include "daemon/config/stream_settings.hpp"

namespace fovea {

class ForbiddenError : public Error {
 public:
  using Error::Error;
};

// Throws ForbiddenError unless `api` allows it. Where a line under [api] would, the message ends
// with that line.
void check_resource(const Resource& resource, const ApiSettings& api);

// Throws ForbiddenError if a stream's table names a source or a sink beyond `api`, or a
// subject outside kFrameSubjects. It opens nothing, and its answer does not tell whether a file
// exists. The source of `running`, the stream of that name, is allowed.
void check_allow_list(const TomlNode& table, const std::filesystem::path& base_dir,
                      const ApiSettings& api, const StreamSettings* running);

// The same for a stage that brings a client's own code, and for the files that it names.
void check_code_allowed(const StageSpec& stage, const std::filesystem::path& base_dir,
                        const ApiSettings& api);

}  // namespace fovea
