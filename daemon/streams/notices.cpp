#include "daemon/streams/notices.hpp"

#include <spdlog/spdlog.h>

namespace fovea {

void log_notices(std::string_view stream, const FrameResult& result) {
  for (const Table& table : result.tables) {
    if (table.notice().empty()) continue;
    spdlog::info("stream {}: in frame {}, '{}' {}", stream, result.frame.id, table.spec().stage,
                 table.notice());
  }
}

}  // namespace fovea
