// A fused step does the work of a chain of steps without making the images in between. A graph
// holds both, and each frame runs whichever its demand allows.
#pragma once

#include <bitset>
#include <span>

#include "pipeline/graph.hpp"

namespace fovea {

// Puts a step after the end of each chain that a fusion in the registry stands for.
void add_fused_steps(Graph& graph);

// `wanted` has, by step, a choice among the plain steps. This swaps each chain in it for its fused
// step, unless an image inside the chain is fetched, or read by a wanted step outside it.
void prefer_fused_steps(const Graph& graph, const std::bitset<kMaxSteps + 1>& fetched_images,
                        std::span<Wanted> wanted);

}  // namespace fovea
