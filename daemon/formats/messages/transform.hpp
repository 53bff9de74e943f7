// The way from an image's pixels to the source's, to and from the protocol's messages.
#pragma once

#include <algorithm>
#include <cstddef>

#include "fovea/v1/image.pb.h"
#include "kernels/core/geometry.hpp"

namespace fovea {

static_assert(static_cast<int>(LensModel::fisheye) == v1::LensModel_MAX);

// `Message` is an Image or an Output.
template <typename Message>
void set_transform(Message& message, const Transform& transform) {
  message.mutable_transform()->Assign(transform.m.begin(), transform.m.end());
  if (!transform.lens) return message.clear_lens();
  const Lens& lens = *transform.lens;
  v1::Lens& sent = *message.mutable_lens();
  sent.set_model(static_cast<v1::LensModel>(lens.model));
  sent.mutable_coefficients()->Assign(lens.coefficients.begin(), lens.coefficients.end());
  sent.mutable_before()->Assign(lens.before.begin(), lens.before.end());
  sent.mutable_after()->Assign(lens.after.begin(), lens.after.end());
}

inline Transform transform_of(const v1::Image& image) {
  const auto take = [](const auto& numbers, auto& into) {
    std::copy_n(numbers.begin(), std::min<std::size_t>(numbers.size(), into.size()), into.begin());
  };
  Transform transform;
  take(image.transform(), transform.m);
  if (!image.has_lens()) return transform;
  Lens& lens = transform.lens.emplace();
  lens.model = static_cast<LensModel>(image.lens().model());
  take(image.lens().coefficients(), lens.coefficients);
  take(image.lens().before(), lens.before);
  take(image.lens().after(), lens.after);
  return transform;
}

}  // namespace fovea
