// Chooses what is around the eye, and the camera, and works out the truth.

FUNCTION Patch choose_patch(Random& random, Point centre, float size, float level) {
  Patch patch{};
  patch.centre = centre;
  patch.axis = random.heading();
  patch.radii = {
      size * (random.chance(0.6F) ? random.uniform(1, 1.5F) : random.log_uniform(1.5F, 12)), size};
  patch.softness = random.log_uniform(0.08F, 1);
  patch.squareness = random.sometimes(0.3F, 0, 1);
  patch.level = level;
  return patch;
}

// Moles, nostrils, ears and the parts of a rig keep clear of the eye.
FUNCTION void choose_blemishes(Random& random, Scene& scene) {
  Surround& surround = scene.surround;
  surround.patch_count =
      random.chance(scene.kind == kNoEye ? 0.7F : 0.5F) ? 1 + random.below(kMaxPatches) : 0;
  for (int i = 0; i < surround.patch_count; ++i) {
    const Point pixel{random.uniform(0, scene.side), random.uniform(0, scene.side)};
    const float level = surround.level * (random.chance(0.7F) ? random.uniform(0.03F, 0.7F)
                                                              : random.uniform(1.2F, 4));
    Patch& patch = surround.patches[i];
    patch = choose_patch(random, to_eye(scene, pixel), random.log_uniform(0.03F, 0.7F), level);
    // A sharp disc on a plain ground would be a diagram.
    const bool is_disc = patch.radii.x < 2.5F * patch.radii.y && patch.squareness < 0.7F;
    if (scene.kind == kNoEye && is_disc) patch.softness = random.uniform(0.5F, 1);
  }
}

FUNCTION void choose_surround(Random& random, Scene& scene) {
  Surround& surround = scene.surround;
  const bool has_fur = random.chance(scene.kind == kRodent  ? 0.9F
                                     : scene.kind == kHuman ? 0.07F
                                                            : 0.4F);
  surround.blotches = random.uniform(0.02F, has_fur || scene.kind == kNoEye ? 0.5F : 0.2F);
  surround.blotch_scale = random.log_uniform(0.6F, 3.5F);
  surround.grain = random.log_uniform(0.005F, has_fur ? 0.25F : 0.08F);
  surround.grain_scale = random.log_uniform(5, 40);
  surround.clutter = random.sometimes(scene.kind == kNoEye ? 0.5F : 0.12F, 0.3F, 1.5F);
  surround.clutter_scale = random.log_uniform(0.6F, 4);
  surround.fur = has_fur ? random.log_uniform(0.06F, 0.7F) : random.sometimes(0.5F, 0, 0.05F);
  surround.fur_scale = random.log_uniform(8, 45);
  surround.fur_length = random.log_uniform(3, 14);
  surround.fur_parting = random.uniform(-0.5F, 1);
  surround.fur_axis = direction(random.around(1.2F) + (random.chance(0.5F) ? kPi : 0));
  surround.socket_width = random.log_uniform(0.15F, 1);
  surround.socket_darkness = random.sometimes(0.7F, 0, has_fur ? 0.6F : 0.35F);
  surround.brow_height = random.uniform(0.8F, 1.7F);
  surround.brow_width = random.uniform(0.12F, 0.4F);
  surround.brow_darkness = scene.kind == kHuman ? random.sometimes(0.8F, 0.2F, 0.9F) : 0;
  Dots& dots = surround.dots;
  dots.spacing = random.log_uniform(0.05F, 0.3F);
  dots.density = random.sometimes(has_fur ? 0.75F : 0.4F, 0.05F, 0.8F);
  dots.size = random.uniform(0.08F, 0.25F);
  dots.stretch = has_fur ? random.log_uniform(1, 3.5F) : 1;
  dots.level = random.chance(0.85F) ? random.log_uniform(0.1F, 1.2F) : -0.4F * surround.level;
  if (scene.kind == kNoEye && random.chance(0.3F)) {  // Beads or cells.
    dots = {random.log_uniform(0.1F, 0.6F), random.uniform(0.5F, 1), random.uniform(0.15F, 0.3F), 1,
            surround.level * random.uniform(-0.9F, 2)};
    surround.fur = surround.grain = 0;
  }
  choose_blemishes(random, scene);
}

FUNCTION void choose_foreground(Random& random, Scene& scene) {
  Foreground& front = scene.foreground;
  const float eye = scene.unit / scene.side;
  const Point pupil = 1.0F / scene.side * scene.ball.centre;
  front.hair_count =
      random.chance(scene.kind == kHuman ? 0.12F : 0.4F) ? 1 + random.below(kMaxHairs) : 0;
  const float angle = random.within(kPi);
  for (int i = 0; i < front.hair_count; ++i) {
    front.hairs[i] = {pupil + random.in_disc(2 * eye),
                      direction(angle + random.around(0.8F)),
                      eye * random.uniform(0.4F, 3),
                      random.around(0.5F) / eye,
                      eye * random.log_uniform(0.005F, 0.04F),
                      random.log_uniform(0.05F, 1.2F),
                      random.uniform(0.15F, 0.8F)};
  }
  // Reflections on spectacles.
  front.patch_count = random.chance(0.15F) ? 1 + random.below(3) : 0;
  for (int i = 0; i < front.patch_count; ++i) {
    const bool is_veil = random.chance(0.4F);
    const float size =
        eye * (is_veil ? random.uniform(0.1F, 0.6F) : random.log_uniform(0.02F, 0.12F));
    const Point centre =
        pupil +
        (scene.ball.radius / scene.side + eye * random.uniform(0.1F, 1.3F)) * random.heading();
    front.patches[i] =
        choose_patch(random, centre, size, is_veil ? random.uniform(0.03F, 0.25F) : 1.5F);
    front.patches[i].halo = is_veil ? 0 : random.uniform(0, 0.15F);
  }
  front.light_centre = pupil + random.in_disc(0.4F);
  front.light_slope = random.sometimes(0.8F, 0, 1.3F) * random.heading();
  front.vignette = random.sometimes(0.5F, 0, 3);
  front.unevenness = random.uniform(0, 0.3F);
  front.aperture_centre = 1.0F / scene.side * scene.origin + random.in_disc(0.3F * eye);
  front.aperture_radius = random.chance(0.08F) ? eye * random.uniform(1.3F, 2.5F) : kNowhere;
  front.border =
      fminf(random.sometimes(0.06F, 0.02F, 0.35F), pupil.y - 1.3F * scene.ball.radius / scene.side);
}

// Defocus and motion, and the overshoot of a camera that sharpens.
FUNCTION void choose_blur(Random& random, float pupil_radius, Camera& camera) {
  const float sigma = fminf(random.log_uniform(0.3F, 2), 0.25F * pupil_radius);
  const float stretch = 1 + random.sometimes(0.15F, 0, 2);
  const float sharpening = sigma < 1 ? random.sometimes(0.35F, 0.2F, 1.2F) : 0;
  const Point axis = random.heading();
  const auto weight = [&](int tap, float width) {
    const Point offset{1.0F * (tap % kBlurSide - kBlurSide / 2),
                       1.0F * (tap / kBlurSide - kBlurSide / 2)};
    const Point own = along(axis, offset);
    return bell(length({own.x / stretch, own.y}), 1.41F * width);
  };
  float narrow = 0;
  float wide = 0;
  for (int tap = 0; tap < kBlurSide * kBlurSide; ++tap) {
    narrow += weight(tap, sigma);
    wide += weight(tap, sigma + 1);
  }
  for (int tap = 0; tap < kBlurSide * kBlurSide; ++tap) {
    camera.blur[tap] =
        (1 + sharpening) * weight(tap, sigma) / narrow - sharpening * weight(tap, sigma + 1) / wide;
  }
  camera.highest = (sharpening > 0 ? 1 : 3) / camera.gain;
}

FUNCTION void choose_camera(Random& random, Scene& scene) {
  Camera& camera = scene.camera;
  const Eyeball& ball = scene.ball;
  camera.gain =
      random.chance(0.25F) ? random.log_uniform(0.15F, 0.8F) : random.uniform(0.7F, 1.35F);
  camera.gamma = random.log_uniform(0.65F, 1.35F);
  camera.black = random.chance(0.8F) ? random.uniform(-0.01F, 0.13F) : random.uniform(0.1F, 0.4F);
  camera.shoulder = random.sometimes(0.4F, 0, 1);
  camera.inverts = ball.pupil_level < ball.iris_level && random.chance(0.025F);
  const auto contrast = [&] {
    return fabsf(response(camera, ball.pupil_level) - response(camera, ball.iris_level));
  };
  constexpr float kLeastContrast = 3;
  for (int attempt = 0; attempt < 4 && contrast() < kLeastContrast; ++attempt) {
    camera.gain = mix(camera.gain, 1, 0.6F);
    camera.gamma = mix(camera.gamma, 0.8F, 0.6F);
  }
  const float most_noise = contrast() * fminf(ball.radius / 14, 1.2F);
  camera.noise = fminf(random.log_uniform(0.15F, 8), most_noise);
  camera.photon_noise = random.sometimes(0.4F, 0, 1.5F) * camera.noise;
  camera.smooth_noise = fminf(random.sometimes(0.4F, 0, 3), 0.4F * most_noise);
  camera.row_noise = random.sometimes(0.1F, 0, 0.5F) * camera.noise;
  camera.quantiser =
      random.chance(0.5F) ? fminf(random.log_uniform(1.5F, 22), 2 + 2 * most_noise) : 0;
  choose_blur(random, ball.radius, camera);
  if (scene.kind == kNoEye && random.chance(0.4F)) {  // The lamp is off, or the view is blank.
    camera.gain *= random.sometimes(0.6F, 0, 0.03F);
    camera.noise = random.log_uniform(0.3F, 12);
    camera.quantiser = random.sometimes(0.7F, 1, 6) * camera.noise;
  }
}

FUNCTION void simplify_to_diagram(Random& random, Scene& scene) {
  Eyeball& ball = scene.ball;
  scene.surround = {.level = scene.surround.level,
                    .blotches = random.sometimes(0.3F, 0, 0.06F),
                    .blotch_scale = 1};
  scene.foreground.hair_count = scene.foreground.patch_count = 0;
  if (random.chance(0.6F)) {
    scene.foreground.light_slope = {0, 0};
    scene.foreground.vignette = scene.foreground.unevenness = 0;
  }
  if (ball.pupil_level < ball.iris_level) {
    ball.iris_level = ball.sclera_level * random.uniform(0.25F, 0.85F);
    ball.pupil_level = ball.iris_level * random.uniform(0.03F, 0.75F);
  }
  if (random.chance(0.4F)) ball.iris_radius = kNowhere;
  for (Patch& glint : ball.glints) glint.halo = 0;
  ball.softness = ball.iris_softness = random.log_uniform(0.002F, 0.04F);
  ball.raggedness = ball.lobes = ball.fibres = ball.mottling = ball.collar_level = 0;
  ball.limbus_darkness = ball.sheen = ball.streaks = ball.ring_level = 0;
  ball.slope = {0, 0};
}

FUNCTION void choose_scene(unsigned seed, Scene& scene) {
  Random random{seed};
  scene = {};
  scene.seed = random.bits();
  const float kind = random.uniform(0, 1);
  scene.kind = kind < 0.44F ? kHuman : kind < 0.85F ? kRodent : kind < 0.93F ? kDiagram : kNoEye;
  scene.side = static_cast<int>(random.uniform(110, kCanvas)) / 8 * 8 + 8;
  scene.mirror_x = kNowhere;
  const bool has_dark_coat = scene.kind != kHuman && scene.kind != kDiagram && random.chance(0.2F);
  scene.surround.level = has_dark_coat ? random.log_uniform(0.06F, 0.4F) : random.uniform(0.45F, 1);
  choose_eye(random, scene);
  choose_surround(random, scene);
  choose_foreground(random, scene);
  if (scene.kind == kDiagram) simplify_to_diagram(random, scene);
  choose_camera(random, scene);
}

FUNCTION bool is_in_sight(const Scene& scene, Point pixel) {
  const float last = scene.side - 1.0F;
  if (scene.kind == kNoEye || pixel.x < 0 || pixel.y < 0 || pixel.x > last || pixel.y > last)
    return false;
  return scene.kind == kDiagram || opening_at(scene, to_eye(scene, pixel)).both < 0;
}

FUNCTION void describe(const Scene& scene, Truth& truth) {
  constexpr int kAreaPoints = 64;
  constexpr float kGoldenAngle = 2.39996F;
  const Eyeball& ball = scene.ball;
  const float stretch = logf(ball.elongation);
  const bool is_rodent = scene.kind == kRodent;
  const Point outer = is_rodent ? scene.origin : from_pupil(ball, ball.iris_offset);
  truth = {
      .side = 1.0F * scene.side,
      .kind = static_cast<float>(scene.kind),
      .mirror_x = scene.mirror_x,
      .x = ball.centre.x,
      .y = ball.centre.y,
      .radius = ball.radius,
      .cosine = stretch * (square(ball.axis.x) - square(ball.axis.y)),
      .sine = stretch * 2 * ball.axis.x * ball.axis.y,
      .is_bright = ball.pupil_level > ball.iris_level || scene.camera.inverts ? 1.0F : 0.0F,
      .outer_x = outer.x,
      .outer_y = outer.y,
      .outer_radius = is_rodent ? 0.7F * scene.unit : fminf(ball.iris_radius, 6) * ball.radius};
  for (int i = 0; i < kAreaPoints; ++i) {
    const Point inside = sqrtf((i + 0.5F) / kAreaPoints) * direction(kGoldenAngle * i);
    if (is_in_sight(scene, from_pupil(ball, inside))) truth.visible_area += 1.0F / kAreaPoints;
  }
  for (int sector = 0; sector < kSectors; ++sector) {
    for (int third = -1; third <= 1; ++third) {
      const Point rim = direction(2 * kPi * (sector + third / 3.0F) / kSectors);
      if (is_in_sight(scene, from_pupil(ball, rim))) truth.sectors[sector] += 1.0F / 3;
    }
  }
}
