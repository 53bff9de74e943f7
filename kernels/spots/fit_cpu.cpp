// From candidates to fitted spots, in the steps of crowd_kernels.cl and refine.cl.

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "kernels/spots/spots.hpp"

#define FOVEA_SIMD_FILE "kernels/spots/fit_cpu.cpp"
#include "kernels/core/simd.hpp"
#include "kernels/separable/samples_simd.hpp"
// This needs the one before it.
#include "kernels/spots/lanes_simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

using namespace spots;  // NOLINT(google-build-using-namespace): the GPU source has no namespaces.

// clang-format off
#include "kernels/spots/window.cl"
#include "kernels/spots/fit.cl"
#include "kernels/spots/refine.cl"
// clang-format on

constexpr int kSpotsPerTask = 32;

// As fit_scratch_bytes() counts it.
struct FitWorkspace {
  FitWorkspace(const Pyramid& pyramid, std::byte* scratch)
      : sites(reinterpret_cast<Site*>(scratch)),
        before(reinterpret_cast<Model*>(sites + pyramid.search.capacity)),
        after(before + pyramid.search.capacity),
        chosen(reinterpret_cast<Candidate*>(after + pyramid.search.capacity)),
        single(reinterpret_cast<int*>(chosen + pyramid.search.capacity)),
        cells(single + pyramid.search.capacity) {}

  Site* sites;
  Model* before;
  Model* after;
  Candidate* chosen;
  int* single;
  int* cells;
};

template <typename Body>
void for_each_candidate(Workers& workers, int count, const Body& body) {
  workers.for_each_strip(count, kSpotsPerTask, [&](int first, int end, int) {
    for (int i = first; i < end; ++i) body(i);
  });
}

void choose_sites(const Pyramid& pyramid, const float* planes, Candidate* candidates, int count,
                  const FitWorkspace& work, Workers& workers) {
  const Plane frame = pyramid.frame();
  std::fill_n(work.cells, pyramid.cell_count(), 0);
  for (int i = 0; i < count; ++i) {
    if (candidates[i].height <= 0) continue;
    candidates[i].next = std::exchange(work.cells[cell_of(candidates[i], frame)], i + 1);
  }
  for_each_candidate(workers, count, [&](int i) {
    const bool is_single =
        candidates[i].height > 0 &&
        !is_clump(planes, pyramid.levels.data(), work.cells, candidates, candidates[i]);
    work.single[i] = is_single ? 1 : 0;
  });
  for_each_candidate(workers, count, [&](int i) {
    work.chosen[i] = as_spot(planes, work.cells, candidates, work.single, frame, pyramid.search, i);
  });
  for_each_candidate(workers, count, [&](int i) {
    const Candidate& own = work.chosen[i];
    work.before[i] = first_model(own);
    if (own.height > 0) work.sites[i] = site_of(work.cells, work.chosen, frame, own);
  });
}

HWY_NOINLINE void refine_spots(const Pyramid& pyramid, const float* planes,
                               const FitWorkspace& work, int pass, int first, int end,
                               Blob* blobs) {
  HWY_ALIGN Window window{};
  for (int i = first; i < end; ++i) {
    work.after[i] = work.before[i];
    if (work.before[i].state == SETTLED) continue;
    work.after[i] = refine_spot(&window, planes, pyramid.frame(), pyramid.search, work.sites + i,
                                work.chosen[i], work.before, work.before[i], pass, blobs + i);
  }
}

void fit_spots(const Pyramid& pyramid, const float* planes, Candidate* candidates,
               std::span<Blob> blobs, std::byte* scratch, Workers& workers) {
  FitWorkspace work(pyramid, scratch);
  const int count = static_cast<int>(blobs.size());
  std::ranges::fill(blobs, Blob{});
  choose_sites(pyramid, planes, candidates, count, work, workers);
  const auto is_settled = [](const Model& model) { return model.state == SETTLED; };
  for (int pass = 0; !std::all_of(work.before, work.before + count, is_settled); ++pass) {
    workers.for_each_strip(count, kSpotsPerTask, [&](int first, int end, int) {
      refine_spots(pyramid, planes, work, pass, first, end, blobs.data());
    });
    std::swap(work.before, work.after);
  }
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(fit_spots);

std::size_t spots::fit_scratch_bytes(const Pyramid& pyramid) {
  return pyramid.search.capacity *
             (sizeof(Site) + 2 * sizeof(Model) + sizeof(Candidate) + sizeof(int)) +
         pyramid.cell_count() * sizeof(int);
}

void spots::fit_on_cpu(const Pyramid& pyramid, const float* planes, Candidate* candidates,
                       std::span<Blob> blobs, std::byte* scratch, Workers& workers) {
  HWY_DYNAMIC_DISPATCH(fit_spots)(pyramid, planes, candidates, blobs, scratch, workers);
}

}  // namespace fovea
#endif
