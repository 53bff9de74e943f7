// The light that reaches one pixel. `pixel` is always a pixel's size in the units at hand.

FUNCTION float patch_distance(const Patch& patch, Point p) {
  const Point own = along(patch.axis, p - patch.centre);
  const Point scaled{fabsf(own.x) / patch.radii.x, fabsf(own.y) / patch.radii.y};
  return mix(length(scaled), fmaxf(scaled.x, scaled.y), patch.squareness);
}

FUNCTION float patch_cover(const Patch& patch, float distance, float pixel) {
  return cover(distance - 1, fmaxf(patch.softness, 0.7F * pixel / patch.radii.y));
}

FUNCTION float reflection(const Patch& patch, Point p, float pixel) {
  const float distance = patch_distance(patch, p);
  return patch.level * patch_cover(patch, distance, pixel) +
         patch.halo * expf(-0.3F * square(distance));
}

// A line that is thinner than a pixel gets fainter instead.
FUNCTION float line_cover(float distance, float width, float pixel) {
  const float drawn = fmaxf(width, pixel);
  return width / drawn * fmaxf(1 - fabsf(distance) / drawn, 0);
}

// `height` is the distance from the lid's margin, away from the eye.
FUNCTION float lash_cover(const Lashes& lashes, Point p, float height, float pixel, unsigned seed) {
  const float out = lashes.length < 0 ? 0.03F - height : height;
  if (out < 0 || out > fabsf(lashes.length) || length(p) > 1.5F) return 0;
  const float root = (p.x - out * (lashes.lean + lashes.curl * out)) / (1 + lashes.fan * out);
  const int nearest = static_cast<int>(floorf(root / lashes.spacing));
  pixel = fmaxf(pixel, lashes.blur);
  float clear = 1 - lashes.veil * cover(out / fabsf(lashes.length) - 0.5F, 0.5F);
  for (int index = nearest - 2; index <= nearest + 2; ++index) {
    const unsigned bits = hash(index, 0, seed);
    const float start = (index + part(bits, 0)) * lashes.spacing;
    const float reach =
        fabsf(lashes.length) * mix(0.35F, 1, part(bits, 1)) * cover(fabsf(start) - 0.8F, 0.3F);
    const float width = lashes.width * fmaxf(1 - square(out / (reach + 1e-4F)), 0);
    clear *=
        1 - line_cover(root - start - lashes.scatter * (2 * part(bits, 2) - 1) * out, width, pixel);
  }
  const float rooted = cover(0.02F - out, 0.02F) * cover(length(p) - 1.1F, 0.35F);
  return lashes.opacity * rooted * (1 - clear);
}

FUNCTION float dot_cover(const Dots& dots, Point p, float pixel, unsigned seed) {
  const Point grid{p.x / (dots.spacing * dots.stretch), p.y / dots.spacing};
  const Point corner{floorf(grid.x), floorf(grid.y)};
  const unsigned bits = hash(static_cast<int>(corner.x), static_cast<int>(corner.y), seed);
  if (part(bits, 0) >= dots.density) return 0;
  const Point centre{mix(0.3F, 0.7F, part(bits, 1)), mix(0.3F, 0.7F, part(bits, 2))};
  const float radius = dots.size * mix(0.5F, 1, part(bits, 3));
  return cover(length(grid - corner - centre) - radius,
               fmaxf(0.4F * radius, 0.6F * pixel / dots.spacing));
}

// Fur lies along one direction, and parts around the eye.
FUNCTION Point fur_coordinates(const Scene& scene, Point p) {
  const Surround& surround = scene.surround;
  const Point own = along(surround.fur_axis, p);
  const float parting = surround.fur_parting * own.y / (0.6F + square(length(own)));
  const float wave = 0.18F * noise(1.1F * p.x, 1.1F * p.y, scene.seed + 20);
  return {own.x, own.y - parting + wave};
}

FUNCTION float paint_coat(const Scene& scene, Point p, float pixel) {
  const Surround& surround = scene.surround;
  float level =
      surround.level * expf(surround.blotches * clouds(surround.blotch_scale * p, scene.seed + 21));
  if (scene.kind == kDiagram) return level;
  const Point flow = fur_coordinates(scene, p);
  const float across = fminf(surround.fur_scale, 0.7F / pixel);
  const float lengthwise = across / surround.fur_length;
  const float hairs =
      noise(lengthwise * flow.x, across * (flow.y + 0.12F * flow.x), scene.seed + 23) +
      noise(0.6F * lengthwise * flow.x, 0.45F * across * (flow.y - 0.12F * flow.x),
            scene.seed + 24);
  level *= expf(surround.fur * hairs +
                surround.grain * clouds(surround.grain_scale * p, scene.seed + 25));
  if (surround.brow_darkness > 0) {
    const float height = -p.y - surround.brow_height + 0.15F * square(p.x);
    const float strands =
        noise(4 * p.x, fminf(25, 0.7F / pixel) * (height - 0.4F * p.x), scene.seed + 27);
    level *= 1 - surround.brow_darkness * bell(height, surround.brow_width) *
                     cover(fabsf(p.x) - 1.5F, 0.6F) * (0.7F + 0.3F * strands);
  }
  const float clear_of_eye =
      scene.kind == kNoEye ? 1 : cover(1.2F - length({p.x, 1.3F * p.y}), 0.25F);
  for (int layer = 0; layer < 3 && surround.clutter > 0; ++layer) {
    const float scale = surround.clutter_scale * (1 + layer);
    const float shape =
        cover(0.3F - clouds(scale * p, scene.seed + 90 + 2 * layer), 0.03F + scale * pixel);
    level *= expf((layer == 1 ? 0.6F : -1) * surround.clutter * shape * clear_of_eye);
  }
  for (int i = 0; i < surround.patch_count; ++i) {
    const Patch& patch = surround.patches[i];
    const float distance = patch_distance(patch, p) * (1 + 0.08F * hairs);
    level *=
        mix(1, patch.level / surround.level, patch_cover(patch, distance, pixel) * clear_of_eye);
  }
  return level;
}

FUNCTION float paint_dots(const Scene& scene, Point p, float pixel) {
  const Dots& dots = scene.surround.dots;
  if (dots.density == 0) return 0;
  const float patches =
      scene.kind == kNoEye ? 1 : cover(-noise(1.3F * p.x, 1.3F * p.y, scene.seed + 28), 0.4F);
  return dots.level * patches * dot_cover(dots, fur_coordinates(scene, p), pixel, scene.seed + 29);
}

FUNCTION float paint_lids(const Scene& scene, Point p, Opening opening, float pixel) {
  const Lids& lids = scene.lids;
  const Surround& surround = scene.surround;
  const float out = fmaxf(opening.both, 0);
  const float uneven = 1 + 0.45F * clouds(2.5F * p, scene.seed + 30);
  const float coat = paint_coat(scene, p, pixel);
  const float bare = lids.margin_level * powf(coat / surround.level, 0.4F);
  float level = mix(coat, bare, bell(out, lids.margin_width * uneven));
  level *= 1 - surround.socket_darkness * bell(out, surround.socket_width * uneven);
  const float above = cover(opening.lower - opening.upper, 0.03F);
  level *= 1 - lids.liner_darkness * bell(out, lids.liner_width * uneven) * above;
  const float crease = bell(opening.upper - lids.crease_height, 0.04F * uneven) * above +
                       0.4F * bell(opening.lower - 1.3F * lids.crease_height, 0.06F * uneven);
  level *= 1 - lids.crease_darkness * crease * cover(length(p) - 1.2F, 0.4F);
  return level + paint_dots(scene, p, pixel);
}

// `q` is in the pupil's radii, and `edge` is the distance outside the pupil.
FUNCTION float paint_iris(const Scene& scene, Point q, float edge, float pixel) {
  const Eyeball& ball = scene.ball;
  const float radial = length(q - ball.iris_offset) / ball.iris_radius;
  const Point spoke = (9 + 2 * radial) / (length(q) + 1e-4F) * q;
  float level = ball.iris_level + ball.fibres * noise(spoke.x, spoke.y, scene.seed + 40) +
                ball.mottling * clouds(3 / ball.iris_radius * q, scene.seed + 41) +
                ball.collar_level * bell(edge, ball.collar_width);
  level *= 1 - ball.limbus_darkness * bell(radial - 1, 0.2F);
  return mix(ball.sclera_level, level,
             cover(radial - 1, fmaxf(ball.iris_softness, 0.7F * pixel / ball.iris_radius)));
}

FUNCTION float paint_ball(const Scene& scene, Point place) {
  const Eyeball& ball = scene.ball;
  const float pixel = 1 / ball.radius;
  const Point own = pixel * along(ball.axis, place - ball.centre);
  const Point q{own.x / ball.elongation, own.y * ball.elongation};
  const Point spoke = 1 / (length(q) + 1e-4F) * q;
  const float third_harmonic = spoke.x * (4 * square(spoke.x) - 3);
  const float edge = length(q) - 1 + ball.lobes * third_harmonic * (2 * unit(scene.seed) - 1) +
                     ball.raggedness * noise(6 * spoke.x, 6 * spoke.y, scene.seed + 43);
  const float pupil = ball.pupil_level + ball.slope.x * q.x + ball.slope.y * q.y;
  return mix(paint_iris(scene, q, edge, pixel), fmaxf(pupil, 0),
             cover(edge, fmaxf(ball.softness, 0.7F * pixel)));
}

FUNCTION float paint_cornea(const Scene& scene, Point p, float pixel) {
  const Eyeball& ball = scene.ball;
  float light =
      ball.sheen * cover(0.2F - clouds(ball.sheen_scale * p, scene.seed + 50), ball.sheen_softness);
  if (ball.streaks > 0) {
    const Point own = along(direction(2 * kPi * unit(scene.seed)), p);
    const float strand = noise(1.5F * own.x, 16 * (own.y + 0.6F * square(own.x)), scene.seed + 52);
    light += ball.streaks * cover(0.5F - strand, 0.35F) *
             cover(0.2F - noise(1.5F * p.x, 1.5F * p.y, scene.seed + 53), 0.3F);
  }
  light += ball.ring_level * bell(length(p - ball.ring_centre) - ball.ring_radius, ball.ring_width);
  for (int i = 0; i < ball.glint_count; ++i) light += reflection(ball.glints[i], p, pixel);
  return light;
}

FUNCTION float paint_face(const Scene& scene, Point place) {
  const Point p = to_eye(scene, place);
  const float pixel = 1 / scene.unit;
  if (scene.kind == kNoEye) return paint_coat(scene, p, pixel) + paint_dots(scene, p, pixel);
  if (scene.kind == kDiagram) {
    return paint_ball(scene, place) * paint_coat(scene, p, pixel) / scene.surround.level +
           paint_cornea(scene, p, pixel);
  }
  const Lids& lids = scene.lids;
  const Opening opening = opening_at(scene, p);
  const float softness = fmaxf(lids.softness, 0.7F * pixel);
  // Shut lids let nothing through, however soft their edges are.
  const float open =
      cover(opening.both, softness) * fminf(fabsf(opening.upper + opening.lower) / softness, 1);
  float level = open < 1 ? paint_lids(scene, p, opening, pixel) : 0;
  if (open > 0) {
    const float shade =
        (1 - lids.shadow_darkness * bell(fminf(opening.upper, 0), lids.shadow_width)) *
        (1 - lids.rim_darkness * bell(fminf(opening.both, 0), lids.rim_width));
    level = mix(level, shade * paint_ball(scene, place) + paint_cornea(scene, p, pixel), open);
  }
  const float line = mix(lids.lower_line, 1, cover(opening.lower - opening.upper - 0.02F, 0.02F));
  level *= 1 - lids.line_darkness * line * bell(opening.both, lids.line_width);
  const float wet = bell(p.x - lids.tear_x, lids.tear_length) *
                    (scene.kind == kRodent || opening.lower > opening.upper ? 1 : 0.2F);
  level += lids.tear_level * line_cover(opening.both + 0.02F, 0.025F, pixel) * wet;
  level = mix(level, lids.below.level,
              lash_cover(lids.below, p, opening.lower - 0.04F, pixel, scene.seed + 60));
  if (lids.curtain.opacity > 0) {
    level = mix(level, lids.curtain.level,
                lash_cover(lids.curtain, p, opening.upper - 0.04F, pixel, scene.seed + 62));
  }
  return mix(level, lids.above.level,
             lash_cover(lids.above, p, opening.upper, pixel, scene.seed + 61));
}

FUNCTION float paint(const Scene& scene, Point place) {
  place.x = fminf(place.x, 2 * scene.mirror_x - place.x);
  const Foreground& front = scene.foreground;
  const float pixel = 1.0F / scene.side;
  const Point p = pixel * place;
  float level = paint_face(scene, place);
  for (int i = 0; i < front.hair_count; ++i) {
    const Hair& hair = front.hairs[i];
    const Point own = along(hair.axis, p - hair.middle);
    const float taper = fmaxf(1 - square(own.x / hair.half_length), 0);
    level = mix(
        level, hair.level,
        hair.opacity * taper * line_cover(own.y - hair.bend * square(own.x), hair.width, pixel));
  }
  // The eye itself gets the full light, so that its contrast is what the camera was chosen for.
  const auto log_light = [&](Point at) {
    const Point off = at - front.light_centre;
    return front.light_slope.x * off.x + front.light_slope.y * off.y -
           front.vignette * square(length(off)) +
           front.unevenness * noise(2.5F * at.x, 2.5F * at.y, scene.seed + 70);
  };
  level *= expf(log_light(p) - log_light(pixel * scene.ball.centre));
  for (int i = 0; i < front.patch_count; ++i) level += reflection(front.patches[i], p, pixel);
  level *= cover(length(p - front.aperture_centre) - front.aperture_radius, 2 * pixel);
  return clamp(level, 0, scene.camera.highest);
}
