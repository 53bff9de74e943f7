// Chooses the eye: its lids, its pupil and its reflections.

FUNCTION float curvature_through(Point p) { return p.y / fminf(p.x * p.x + p.y * p.y - 1, -0.08F); }

FUNCTION Lashes choose_lashes(Random& random, float length, float skin) {
  Lashes lashes{};
  lashes.spacing = random.log_uniform(0.025F, 0.11F);
  lashes.width = random.log_uniform(0.007F, 0.03F);
  lashes.length = length;
  lashes.fan = random.uniform(0.2F, 1.3F);
  lashes.lean = random.around(1);
  lashes.curl = random.around(3);
  lashes.scatter = random.uniform(0.1F, 0.6F);
  lashes.level = skin * (random.chance(0.85F) ? random.uniform(0.05F, 0.7F) : 1.3F);
  lashes.opacity = random.uniform(0.55F, 1);
  lashes.blur = random.sometimes(0.4F, 0, 0.025F);
  return lashes;
}

FUNCTION Lashes choose_curtain(Random& random, float skin) {
  Lashes lashes = choose_lashes(random, -random.uniform(0.08F, 0.55F), skin);
  lashes.spacing = random.log_uniform(0.014F, 0.05F);
  lashes.width = lashes.spacing * random.uniform(0.3F, 0.8F);
  lashes.scatter = random.uniform(0.05F, 0.3F);
  lashes.level = skin * random.uniform(0.03F, 0.8F);
  lashes.opacity = random.uniform(0.45F, 0.9F);
  lashes.veil = random.sometimes(0.7F, 0, 0.7F);
  return lashes;
}

// `pupil` is in eye coordinates. The upper lid is wide open, cuts the pupil, or is shut.
FUNCTION void choose_human_lids(Random& random, Point pupil, float radius, float skin, Lids& lids) {
  const float pose = random.uniform(0, 1);
  float low = fmaxf(random.uniform(0.05F, 0.3F), pupil.y + radius);
  if (random.chance(0.4F)) low = fmaxf(low, pupil.y + random.uniform(0.25F, 0.55F));
  if (random.chance(0.1F)) low = pupil.y + radius * random.uniform(0.3F, 1.2F);
  if (pose < 0.22F) low = fmaxf(low, pupil.y + radius + random.uniform(0.03F, 0.3F));
  float high = pupil.y - radius - 0.36F * square(random.uniform(0, 1));
  if (pose < 0.48F) high = pupil.y + radius * (random.around(1.1F) - 0.55F);
  if (pose < 0.22F) high = mix(pupil.y + 0.9F * radius, low, random.uniform(0, 1));
  lids.lower = clamp(curvature_through({pupil.x, low}), -0.8F, 0.4F);
  lids.upper = clamp(curvature_through({pupil.x, high}), lids.lower, 1.3F);
  if (pose < 0.06F) lids.upper = lids.lower;
  lids.line_width = random.uniform(0.008F, 0.03F);
  lids.line_darkness = random.uniform(0, pose < 0.1F ? 0.8F : 0.45F);
  lids.margin_width = random.uniform(0.02F, 0.1F);
  lids.margin_level = skin * random.uniform(0.75F, 1.2F);
  lids.liner_width = random.log_uniform(0.02F, 0.22F);
  lids.liner_darkness = random.sometimes(0.7F, 0.2F, 0.85F);
  lids.lower_line = random.sometimes(0.6F, 0, 1);
  lids.shadow_darkness = random.sometimes(0.85F, 0, pose < 0.48F ? 0.8F : 0.6F);
  lids.rim_darkness = random.sometimes(0.4F, 0, 0.3F);
  lids.crease_darkness = random.sometimes(0.8F, 0.05F, 0.5F);
  const bool hangs = random.chance(pose < 0.48F ? 0.5F : 0.15F);
  lids.above = choose_lashes(
      random, hangs ? -random.uniform(0.05F, 0.4F) : random.uniform(0.05F, 0.55F), skin);
  // Lashes that hang over a pupil hide its top, while the lid itself is still above it.
  const bool is_lowered = high > pupil.y - radius - 0.15F;
  if (random.chance(is_lowered ? 0.6F : 0.15F)) lids.curtain = choose_curtain(random, skin);
  lids.below = choose_lashes(random, random.uniform(0.04F, 0.3F), skin);
  lids.below.opacity *= random.sometimes(0.7F, 0.2F, 1);
}

// Both lids close, and the opening may be nearly round.
FUNCTION void choose_rodent_lids(Random& random, float radius, float skin, float iris, Lids& lids) {
  const float pose = random.uniform(0, 1);
  const float openness = pose < 0.08F ? 0 : pose < 0.34F ? random.uniform(0.2F, 0.9F) : 1;
  const float seam = random.around(0.2F) + 0.05F;
  const float roundness = random.uniform(fmaxf(0.45F, radius), 0.88F);
  const float high = mix(seam, -fminf(roundness + random.within(0.15F), 0.93F), openness);
  const float low = mix(seam, fminf(roundness + random.within(0.15F), 0.93F), openness);
  lids.upper = curvature_through({0, high});
  lids.lower = curvature_through({0, low});
  lids.line_width = random.log_uniform(0.015F, 0.09F);
  lids.line_darkness = random.sometimes(0.8F, 0.1F, 0.75F);
  lids.lower_line = random.chance(0.7F) ? 1 : random.uniform(0, 1);
  lids.margin_width = random.log_uniform(0.04F, 0.45F);
  lids.margin_level = mix(iris, skin, random.uniform(-0.05F, 0.75F));
  lids.liner_width = random.log_uniform(0.04F, 0.35F);
  lids.liner_darkness = random.sometimes(0.4F, 0.1F, 0.6F);
  lids.shadow_darkness = random.sometimes(0.4F, 0, 0.5F);
  lids.rim_darkness = random.sometimes(0.7F, 0, 0.6F);
  lids.crease_darkness = random.sometimes(0.3F, 0.05F, 0.4F);
  lids.above = choose_lashes(random, random.uniform(-0.2F, 0.5F), skin);
  lids.above.opacity *= random.sometimes(0.4F, 0.2F, 0.8F);
  lids.below = choose_lashes(random, random.uniform(0.04F, 0.3F), skin);
  lids.below.opacity *= random.sometimes(0.2F, 0.2F, 0.8F);
}

FUNCTION void choose_lid_details(Random& random, Lids& lids) {
  lids.rounding = 1e-3F + random.uniform(0, 0.5F) * fminf(lids.upper - lids.lower, 1);
  lids.reach = random.uniform(0.88F, 1.05F);
  lids.skew = random.around(0.25F);
  lids.tilt = random.around(0.25F);
  lids.ripple = random.log_uniform(0.002F, 0.025F);
  lids.softness = random.log_uniform(0.004F, 0.06F);
  lids.shadow_width = random.log_uniform(0.04F, 0.28F);
  lids.rim_width = random.log_uniform(0.03F, 0.3F);
  lids.crease_height = random.uniform(0.1F, 0.5F);
  lids.tear_level = random.sometimes(0.55F, 0.1F, 1.5F);
  lids.tear_x = random.around(0.8F);
  lids.tear_length = random.log_uniform(0.02F, 0.35F);
}

FUNCTION void choose_levels(Random& random, bool is_rodent, float skin, Eyeball& ball) {
  ball.iris_level =
      is_rodent ? random.log_uniform(0.07F, 0.5F) : skin * random.uniform(0.1F, 0.92F);
  ball.sclera_level = skin * random.uniform(is_rodent ? 0.15F : 0.65F, 1.15F);
  const float darker = random.chance(is_rodent ? 0.5F : 0.35F) ? random.uniform(0.1F, 0.45F)
                                                               : random.uniform(0.35F, 0.95F);
  ball.pupil_level = ball.iris_level * (1 - darker);
  // Light on the camera's axis makes a pupil bright. So does a microscope's laser from within the
  // head, and then the rest of the picture is dark.
  if (random.chance(!is_rodent ? 0.1F : skin < 0.4F ? 0.55F : 0.08F)) {
    ball.iris_level = fminf(ball.iris_level, skin) * random.uniform(0.4F, 1.1F);
    ball.pupil_level = ball.iris_level + random.log_uniform(0.1F, 0.9F);
  }
}

// Whatever disturbs the pupil or the iris is limited by their contrast, so that the pupil can be
// seen.
FUNCTION void choose_textures(Random& random, bool is_rodent, Eyeball& ball) {
  const float contrast = fabsf(ball.pupil_level - ball.iris_level);
  const float subtle = fminf(contrast, 0.6F * ball.iris_level);
  ball.softness = random.log_uniform(0.01F, is_rodent ? 0.15F : 0.1F);
  ball.raggedness = random.sometimes(is_rodent ? 0.6F : 0.2F, 0, 0.06F);
  ball.lobes = random.uniform(0, is_rodent ? 0.05F : 0.025F);
  ball.slope = contrast * random.sometimes(0.6F, 0, 0.35F) * random.heading();
  ball.iris_softness = random.log_uniform(0.015F, 0.15F);
  ball.fibres = subtle * random.sometimes(0.6F, 0, 0.3F);
  ball.mottling = subtle * random.uniform(0, 0.25F);
  ball.collar_width = random.log_uniform(0.1F, 1.2F);
  ball.collar_level = subtle * random.around(0.45F);
  ball.limbus_darkness = random.sometimes(0.6F, 0, 0.4F);
  ball.sheen = fminf(contrast * random.sometimes(0.45F, 0.1F, 1.3F), 0.25F);
  ball.sheen_scale = random.log_uniform(0.8F, 4);
  ball.sheen_softness = random.log_uniform(0.06F, 0.7F);
  ball.streaks = random.sometimes(is_rodent ? 0.25F : 0.12F, 0.02F, 0.2F);
}

// Lamps are scattered, or in a ring that may lie on the pupil's rim.
FUNCTION void choose_glints(Random& random, Point pupil, float radius, float cornea,
                            Eyeball& ball) {
  const bool is_ring = random.chance(0.14F);
  ball.glint_count = is_ring               ? 4 + random.below(kMaxGlints - 3)
                     : random.chance(0.5F) ? 1
                                           : random.below(5);
  if (ball.pupil_level > ball.iris_level && random.chance(0.3F)) ball.glint_count = 0;
  const Point centre = pupil + random.in_disc(is_ring ? 0.6F * radius : 0.3F * cornea);
  const float ring = random.chance(0.5F) ? radius * random.uniform(0.6F, 1.3F)
                                         : cornea * random.uniform(0.2F, 0.7F);
  const float size =
      fminf(cornea * random.log_uniform(0.02F, is_ring ? 0.08F : 0.17F), 0.7F * radius);
  const float phase = random.within(kPi);
  for (int i = 0; i < ball.glint_count; ++i) {
    Patch& glint = ball.glints[i];
    glint.centre = random.chance(0.4F)
                       ? pupil + radius * random.uniform(0.3F, 1.2F) * random.heading()
                       : centre + random.in_disc(0.7F * cornea);
    if (is_ring) glint.centre = centre + ring * direction(phase + 2 * kPi * i / ball.glint_count);
    const float own = size * (i == 0 || is_ring ? 1 : random.uniform(0.3F, 1.1F));
    glint.axis = random.heading();
    glint.radii = {own * (1 + random.sometimes(0.3F, 0, 1.2F)), own};
    glint.softness = random.uniform(0.1F, 0.9F);
    glint.squareness = random.sometimes(0.15F, 0, 1);
    glint.level = random.log_uniform(0.3F, 3);
    glint.halo = random.sometimes(0.6F, 0, 0.15F);
  }
  ball.ring_centre = ball.glint_count > 0 ? ball.glints[0].centre : centre;
  ball.ring_radius = cornea * random.uniform(0.1F, 0.5F);
  ball.ring_width = ball.ring_radius * random.uniform(0.08F, 0.4F);
  ball.ring_level = random.sometimes(0.15F, 0.03F, 0.3F);
}

// Puts the pupil, which is at `pupil` in eye coordinates, somewhere in the picture.
FUNCTION void place_eye(Random& random, Point pupil, float radius, float half_width, Scene& scene) {
  const float side = scene.side;
  const float smallest = fmaxf(side / 125, 2.2F);
  scene.unit = clamp(half_width * side, smallest / radius, 0.5F * side / radius);
  const float pose = random.uniform(0, 1);
  scene.axis =
      direction(pose < 0.3F ? random.within(kPi) : random.around(0.6F) + (pose < 0.4F ? kPi : 0));
  Eyeball& ball = scene.ball;
  ball.radius = radius * scene.unit;
  const float room =
      random.chance(0.06F) ? 0.5F * side : fmaxf(0.47F * side - ball.radius, 0.04F * side);
  ball.centre = {0.5F * side + random.within(room), 0.5F * side + random.within(room)};
  scene.origin = ball.centre - scene.unit * turned(scene.axis, pupil);
  const float between_eyes = scene.origin.x + scene.unit * random.uniform(1.4F, 2.4F);
  if (random.chance(0.3F) && between_eyes < 0.75F * side) scene.mirror_x = between_eyes;
}

FUNCTION void choose_eye(Random& random, Scene& scene) {
  const bool is_rodent = scene.kind == kRodent;
  Eyeball& ball = scene.ball;
  const float iris = is_rodent ? random.uniform(0.8F, 1.6F)
                               : random.uniform(0.34F, 0.56F) + random.sometimes(0.1F, 0, 0.25F);
  float radius =
      iris * (random.chance(0.7F) ? random.uniform(0.2F, 0.6F) : random.uniform(0.1F, 0.9F));
  if (random.chance(0.08F)) radius = iris * random.uniform(0.06F, 0.2F);
  Point pupil{random.around(0.7F), random.uniform(-0.28F, 0.08F)};
  float half_width =
      random.chance(0.6F) ? random.uniform(0.25F, 0.6F) : random.log_uniform(0.09F, 1.5F);
  const bool is_oblique = random.chance(is_rodent ? 0.06F : 0.13F);
  if (is_oblique) pupil = {random.within(0.85F), random.uniform(-0.35F, 0.1F)};
  if (is_rodent) {
    radius = random.chance(0.55F) ? random.log_uniform(0.055F, 0.42F) : random.uniform(0.3F, 0.8F);
    pupil = (1 - radius) * Point{random.around(0.65F), random.around(0.45F)};
    half_width =
        random.chance(0.65F) ? random.uniform(0.28F, 0.62F) : random.log_uniform(0.06F, 0.7F);
  }
  place_eye(random, pupil, radius, half_width, scene);

  // An eye looks narrow in the direction in which it turns from the camera, which often sits below
  // it. Rodent pupils are often a little wide, above all large ones.
  const bool is_wide = is_rodent && random.chance(radius + 0.25F);
  const Point turn = pupil + random.in_disc(0.35F) +
                     Point{1e-4F, is_rodent ? 0 : -random.sometimes(0.6F, 0, 0.7F)};
  const Point major =
      is_wide ? direction(random.around(0.5F)) : 1 / length(turn) * Point{-turn.y, turn.x};
  ball.axis = turned(scene.axis, major);
  const float narrowing = is_oblique ? random.uniform(0.3F, 0.68F)
                                     : random.uniform(0.03F, 0.45F) * fminf(length(turn), 1.1F);
  ball.elongation = 1 / sqrtf(1 - (is_wide ? random.uniform(0.03F, 0.35F) : narrowing));
  ball.iris_radius = fmaxf(iris / radius, 1.12F);
  ball.iris_offset = random.in_disc(0.15F * (ball.iris_radius - 1));

  const float skin = scene.surround.level;
  choose_levels(random, is_rodent, skin, ball);
  choose_textures(random, is_rodent, ball);
  choose_glints(random, pupil, radius, fminf(iris, 0.8F), ball);
  if (is_rodent) {
    choose_rodent_lids(random, radius, skin, ball.iris_level, scene.lids);
  } else {
    choose_human_lids(random, pupil, radius, skin, scene.lids);
  }
  choose_lid_details(random, scene.lids);
}
