// Prometheus's text format.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "daemon/service/latency_histogram.hpp"

namespace fovea {

class Labels {
 public:
  Labels() = default;
  Labels(std::string_view name, std::string_view value);

  // These and one more. Any text may be a value.
  Labels with(std::string_view name, std::string_view value) const;
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

// The samples of one metric, which must stand together below its description.
class MetricFamily {
 public:
  // `name` is a literal.
  MetricFamily(std::string_view name, std::string_view type, std::string_view help);

  template <typename Number>
  MetricFamily& add(const Labels& labels, Number value) {
    add_line("", labels, fmt::format("{}", value));
    return *this;
  }
  void add_histogram(const Labels& labels, const LatencyHistogram& histogram);
  const std::string& text() const { return text_; }

 private:
  void add_line(std::string_view suffix, const Labels& labels, std::string_view value);

  std::string_view name_;
  std::string text_;
};

}  // namespace fovea
