// How a stage changes its own parameters, so that what it has learnt is saved, reloaded and
// recorded like any other setting.
//
// It declares a table of this name, with a text column for each parameter that it sets. While it
// works on one of its actions, the table has a row, and a served stream runs even if nobody reads
// it. Once `done` is set, the daemon stores the texts and sets the stage's actions back to 0. The
// stage repeats the row until then.
#pragma once

#include <cstddef>
#include <string_view>

namespace fovea {

constexpr std::string_view kParamUpdatesTable = "param_updates";
// A flag. The text columns follow it.
constexpr std::size_t kUpdateDoneColumn = 0;

}  // namespace fovea
