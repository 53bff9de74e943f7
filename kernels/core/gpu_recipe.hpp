// An operation's GPU work as plain data, which the CUDA and OpenCL back ends both carry out.
#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "kernels/core/cpu_run.hpp"
#include "kernels/core/image.hpp"
#include "kernels/core/library_call.hpp"

namespace fovea {

// One compilation. Defines must not depend on a numeric parameter or on the image's size, so that
// moving a slider compiles nothing; to specialise on those, offer several entry points.
struct GpuProgram {
  std::vector<std::string> files;  // Paths below kernels/, joined in order after the prelude.
  std::map<std::string, std::string> defines;
  std::string own_text;  // A user's code, or what was made from it. It follows the files.

  auto operator<=>(const GpuProgram&) const = default;
};

enum class GpuDialect : std::uint8_t { cuda, opencl };

// The whole text to compile: defines, prelude and files.
std::string gpu_source_text(const GpuProgram& program, GpuDialect dialect);

// A buffer as a kernel argument: an index into GpuRecipe::buffers, or one of the constants below.
struct BufferId {
  int index = 0;
};
constexpr BufferId kInputImage{-1};
constexpr BufferId kOutputImage{-2};

constexpr int kMaxOperands = 8;
// One of Operation::operands().
constexpr BufferId operand_image(int index) { return {-3 - index}; }

template <typename T>
std::vector<std::byte> bytes_of(std::span<const T> items) {
  static_assert(std::is_trivially_copyable_v<T>);
  const auto bytes = std::as_bytes(items);
  return {bytes.begin(), bytes.end()};
}

// A buffer, or an int, float or struct passed by value. A kernel's arguments total under 1 KiB.
struct GpuArgument {
  // NOLINTBEGIN(google-explicit-constructor): arguments are written as a braced list.
  GpuArgument(BufferId buffer) : value(buffer) {}
  template <typename T>
  GpuArgument(const T& plain) : value(bytes_of(std::span(&plain, 1))) {
    static_assert(alignof(T) == 4, "kernels take int, float, and structs of those");
  }
  // NOLINTEND(google-explicit-constructor)

  std::variant<BufferId, std::vector<std::byte>> value;
};

struct GpuLaunch {
  GpuProgram program;
  std::string entry;
  std::array<int, 3> groups{1, 1, 1};  // y and z are at most 65535.
  std::array<int, 2> threads{1, 1};    // Per group, as the kernel declares; at most 256 in all.
  std::vector<GpuArgument> arguments;
};

// Device memory that is allocated with the plan and kept from frame to frame. Each lane (frame in
// flight) has its own; a generator has only one lane.
struct GpuBuffer {
  std::size_t bytes = 0;
  std::vector<std::byte> contents;  // What it starts with; zeros when empty.
  bool mirrored = false;            // Whether it has a host copy, to download or upload.
  // Where the device can, kernels use the host copy itself, which saves the transfers. Every access
  // then crosses the bus: it suits a small question that is read once, or an answer written once.
  bool mapped = false;
  // One for all lanes, which take turns on the device with one that is_memory().
  bool shared = false;

  // Whether it carries an image from frame to frame. It then survives a change of parameters that
  // leaves the programs as they are, and recordings store it, so its layout must never change.
  bool is_memory() const { return shared && contents.empty(); }
};

struct GpuLibraryCall {
  LibraryCall call;
  std::vector<BufferId> buffers;  // Of the recipe, and none of them mapped.
};

struct GpuRecipe {
  std::vector<GpuBuffer> buffers;
  // A pass is a run of launches that are enqueued together. Most operations have one.
  std::vector<std::vector<GpuLaunch>> passes;
  // These run between passes, as often as GpuRun::call_library() asks.
  std::vector<GpuLibraryCall> library_calls;

  BufferId add_scratch(std::size_t bytes) { return add({bytes, {}, false}); }
  BufferId add_mirrored(std::size_t bytes) { return add({bytes, {}, true}); }
  BufferId add_mapped(std::size_t bytes) { return add({bytes, {}, true, true}); }
  template <typename T>
  BufferId add_filled(const std::vector<T>& items) {
    return add({items.size() * sizeof(T), bytes_of(std::span(items)), false});
  }
  BufferId add(GpuBuffer buffer) {
    buffers.push_back(std::move(buffer));
    return {static_cast<int>(buffers.size()) - 1};
  }
};

// What a recipe is written for.
struct GpuTarget {
  ImageLayout input;
  ImageLayout output;
  int compute_units = 1;
};

// An operation's handle on its recipe during one frame. Everything runs in the order given.
class GpuRun {
 public:
  virtual ~GpuRun() = default;
  virtual Wanted wanted() const = 0;
  // As in CpuRun.
  virtual std::span<Table> tables() const = 0;
  virtual std::span<const Table> earlier_tables() const = 0;
  // The input image, if the host has it too: when it is the source's own.
  virtual std::optional<ConstImageView> input_on_host() const = 0;
  virtual void enqueue(int pass) = 0;
  virtual void call_library(int index) = 0;
  // These start to copy a mirrored buffer to its host copy, or from it.
  virtual void download(BufferId buffer) = 0;
  virtual void upload(BufferId buffer) = 0;
  // Blocks until all is done. This ends the overlap with the next frame: prefer collect_gpu().
  virtual void wait() = 0;

  // A mirrored buffer's host copy. Leave it alone while a copy to or from it is under way.
  template <typename T>
  std::span<T> host_copy(BufferId buffer) const {
    const std::span<std::byte> bytes = host_bytes(buffer);
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  // For collect_gpu(), when only the device knew a list's length: the first items of a mapped
  // buffer. Where the device cannot map it, this downloads them and waits.
  template <typename T>
  std::span<T> fetch(BufferId buffer, std::size_t count) const {
    fetch_bytes(buffer, count * sizeof(T));
    return host_copy<T>(buffer).first(count);
  }

 private:
  virtual std::span<std::byte> host_bytes(BufferId buffer) const = 0;
  virtual void fetch_bytes(BufferId buffer, std::size_t bytes) const = 0;
};

}  // namespace fovea
