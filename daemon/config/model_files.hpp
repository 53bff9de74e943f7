// A stage's model file. The stage holds the loaded network, and its parameters hold the hash.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <span>

#include "pipeline/stage_spec.hpp"

namespace fovea {

constexpr const char* kModelParam = "model";
constexpr const char* kModelHashParam = "sha256";
// Those that StageType::read_network sets.
inline constexpr std::array kParamsFromModel{kModelHashParam, "model_labels"};

// Empty unless this unchecked stage names a model.
std::filesystem::path model_path(const StageSpec& stage);

// Both throw SettingError, also if the model does not suit the stage's parameters.
void load_model(StageSpec& stage);
void set_network(StageSpec& stage, std::shared_ptr<const Network> network);

// Whether the stage names the model of one of `running`. It then gets that one's network, whatever
// the file holds by now. Throws as set_network() does.
bool keeps_known_model(StageSpec& stage, std::span<const StageSpec> running);

}  // namespace fovea
