#include "pipeline/libraries/onnx/host_arena.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "pipeline/libraries/onnx/session.hpp"

namespace fovea::ort {
namespace {

// ONNX Runtime's kernels expect this alignment, and some read up to this far past a block's end.
constexpr std::size_t kBlockAlignment = 64;
constexpr std::size_t kUsualBlocks = 1024;  // At one time.
constexpr std::size_t kAbsurdBytes = std::size_t{1} << 60;

thread_local HostArena* serving_arena = nullptr;

}  // namespace

MemoryBudget::Reservation reserve_for_network(MemoryBudget& budget, std::size_t bytes) {
  budget.require(bytes, "the network");
  return budget.reserve(bytes);
}

// It lies just before each block.
struct alignas(kBlockAlignment) HostArena::Header {
  std::shared_ptr<HostArena> arena;  // May be null.
  std::size_t offset = 0;
  MemoryBudget::Reservation reservation;
  bool is_on_heap = true;
};

HostArena::HostArena(std::shared_ptr<MemoryBudget> budget, std::size_t bytes)
    : budget_(std::move(budget)),
      bytes_(bytes),
      reservation_(reserve_for_network(*budget_, bytes)),
      memory_(bytes) {
  taken_.reserve(kUsualBlocks);
}

Allocator* HostArena::allocator() {
  static const MemoryInfo* const memory = make_memory_info("Cpu").release();
  static Allocator functions{
      .allocate = allocate, .free = release, .info = [](const Allocator*) { return memory; }};
  return &functions;
}

void HostArena::serve(const std::function<void()>& work) {
  refusal_ = nullptr;
  serving_arena = this;
  try {
    work();
  } catch (...) {
    serving_arena = nullptr;
    if (refusal_) std::rethrow_exception(refusal_);
    throw;
  }
  serving_arena = nullptr;
}

std::size_t HostArena::peak_bytes() const {
  const std::scoped_lock lock(mutex_);
  return peak_bytes_;
}

// It throws, as ONNX Runtime's own allocators do. Not all callers there would notice a null.
void* HostArena::allocate(Allocator* /*self*/, std::size_t bytes) {
  const std::size_t total =
      sizeof(Header) + (std::min(bytes, kAbsurdBytes) / kBlockAlignment + 2) * kBlockAlignment;
  HostArena* const arena = serving_arena;
  Header header;
  if (arena != nullptr) {
    header = {arena->shared_from_this(), arena->take(total)};
    header.is_on_heap = header.offset + total > arena->bytes_;
    if (!header.is_on_heap) {
      return new (arena->memory_.data() + header.offset) Header(header) + 1;
    }
  }
  try {
    if (arena != nullptr) header.reservation = reserve_for_network(*arena->budget_, total);
    return new (::operator new (total, std::align_val_t{kBlockAlignment})) Header(header) + 1;
  } catch (const std::exception&) {
    if (arena == nullptr) throw;
    arena->give_back(header.offset);
    arena->refusal_ = std::current_exception();
    throw;
  }
}

void HostArena::release(Allocator* /*self*/, void* block) {
  if (block == nullptr) return;
  Header* const place = static_cast<Header*>(block) - 1;
  const Header header = std::move(*place);
  std::destroy_at(place);
  if (header.is_on_heap) ::operator delete (place, std::align_val_t{kBlockAlignment});
  if (header.arena) header.arena->give_back(header.offset);
}

std::size_t HostArena::take(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  std::size_t offset = 0;
  auto next = taken_.begin();
  for (; next != taken_.end() && next->begin < offset + bytes; ++next) offset = next->end;
  taken_.insert(next, {offset, offset + bytes});
  peak_bytes_ = std::max(peak_bytes_, offset + bytes);
  return offset;
}

void HostArena::give_back(std::size_t offset) {
  const std::scoped_lock lock(mutex_);
  taken_.erase(std::ranges::lower_bound(taken_, offset, {}, &Range::begin));
}

}  // namespace fovea::ort
