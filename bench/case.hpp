#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/error.hpp"
#include "bench/report.hpp"
#include "pipeline/device_set.hpp"

namespace fovea::bench {

// Where a case runs.
struct Setting {
  DeviceSet& devices;
  std::shared_ptr<Device> device;
  int threads = 1;      // Of the CPU back end, and of its peers.
  double seconds = 1;   // How long a load is kept up.
  std::string clip;     // A video for the decoders; empty to make one.
  std::string model;    // A YOLOX detector; empty to skip its cases.
  std::string picture;  // What it is shown; empty for black.

  BackendChoice backend() const { return BackendChoice::parse(info(*device).id()); }
};

struct Case {
  std::string name;
  // Throws Error if a result is wrong, and Skip if the case cannot run here.
  std::function<Row()> measure;
};

class Skip : public Error {
 public:
  using Error::Error;
};

}  // namespace fovea::bench
