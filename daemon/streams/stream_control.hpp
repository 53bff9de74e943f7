// Requests to change which streams a daemon runs.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "daemon/streams/lease.hpp"
#include "pipeline/stage_spec.hpp"

namespace fovea {

struct ControlRequest {
  // `put` adds a stream or replaces all its settings, and `patch` changes those that it names.
  // Those from `limits` on change nothing, and Queries answers them.
  enum class Kind : std::uint8_t {
    put,
    patch,
    remove,
    reload,
    save,
    revert,   // To the saved settings.
    restore,  // From one checkpoint to another.
    checkpoint,
    unsaved,
    toml,
    limits,
    browse,
    search_cameras,
    io
  };

  Kind kind = Kind::reload;
  std::string stream;
  std::string body;              // A JSON object with the keys of a stream's table.
  std::shared_ptr<Lease> lease;  // Null unless the fleet asks.
};

struct ControlReply {
  enum class Outcome : std::uint8_t { done, invalid, forbidden, not_found, unavailable };

  Outcome outcome = Outcome::done;
  std::string text;  // When done, JSON such as a v1::StreamChanges. Otherwise the reason.
};

class StreamControl {
 public:
  using Done = std::function<void(ControlReply)>;

  virtual ~StreamControl() = default;
  // Any thread may call it, and it never blocks. `done` is called once, from any thread. Unless the
  // outcome is `done`, nothing has changed.
  virtual void submit(ControlRequest request, Done done) = 0;

  // Whether clients may send code of their own.
  virtual bool accepts_code() const = 0;
  // Loads the files of a stage with such code, or throws Error if a client may not ask for it.
  virtual void admit_code(StageSpec& stage) const = 0;
};

}  // namespace fovea
