#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "kernels/linking/linker.hpp"

namespace fovea::linking {
namespace {

using BlobIds = std::vector<std::uint64_t>;

constexpr Scene kArena{400, 400, 16, true};
constexpr double kLength = 18;  // Semi-axes.
constexpr double kWidth = 7;

struct Animal {
  Point place;
  double heading = 0;

  Point ahead() const { return {std::cos(heading), std::sin(heading)}; }
  // From -1 at its tail to 1 at its head.
  double along(Point p) const { return dot(p - place, ahead()) / kLength; }
  bool covers(Point p) const {
    return squared({along(p), dot(p - place, {-ahead().y, ahead().x}) / kWidth}) < 1;
  }
};

// The blob of the pixels around `near` for which covers(pixel) holds.
template <typename Covers>
Detection blob_of(Point near, const Covers& covers) {
  constexpr int kReach = 56;
  double area = 0;
  Point sum;
  Point squares;
  double products = 0;
  const Point origin{std::round(near.x), std::round(near.y)};
  for (int y = -kReach; y <= kReach; ++y) {
    for (int x = -kReach; x <= kReach; ++x) {
      const Point offset{1.0 * x, 1.0 * y};
      if (!covers(origin + offset)) continue;
      area += 1;
      sum = sum + offset;
      squares = squares + Point{1.0 * x * x, 1.0 * y * y};
      products += x * y;
    }
  }
  const Point mean = (1 / area) * sum;
  const double xx = squares.x / area - mean.x * mean.x;
  const double yy = squares.y / area - mean.y * mean.y;
  const double xy = products / area - mean.x * mean.y;
  const double spread = std::hypot((xx - yy) / 2, xy);
  const double angle_deg = std::atan2(2 * xy, xx - yy) * 90 / std::numbers::pi;
  return {{origin + mean, 2 * std::sqrt((xx + yy) / 2 + spread),
           2 * std::sqrt((xx + yy) / 2 - spread), std::fmod(angle_deg + 180, 180)},
          area};
}

BlobIds link_blobs(Linker& linker, std::vector<Detection> blobs) {
  linker.link(blobs);
  BlobIds ids;
  for (const Detection& blob : blobs) ids.push_back(blob.id);
  return ids;
}

BlobIds link_pair(Linker& linker, const Animal& one, const Animal& other) {
  const Detection first = blob_of(one.place, [&](Point p) { return one.covers(p); });
  const Detection both =
      blob_of(one.place, [&](Point p) { return one.covers(p) || other.covers(p); });
  const Detection second = blob_of(other.place, [&](Point p) { return other.covers(p); });
  const bool is_near = squared(one.place - other.place) < 4 * kLength * kLength;
  if (is_near && both.area < first.area + second.area) return link_blobs(linker, {both});
  return link_blobs(linker, {first, second});
}

// Two equal animals meet in the middle, rest there, and turn as they leave.
BlobIds ids_after_crossing(double angle, int rest_frames, double turn) {
  constexpr int kApproachFrames = 35;
  constexpr double kSpeed = 2;
  Animal one{{200, 200}, 0.3};
  Animal other{{201, 202}, 0.3 + angle};
  for (Animal* animal : {&one, &other}) {
    animal->place = animal->place - kApproachFrames * kSpeed * animal->ahead();
  }
  Linker linker(kArena, 0, 3);
  BlobIds ids;
  for (int frame = -kApproachFrames; frame < rest_frames + 45; ++frame) {
    ids = link_pair(linker, one, other);
    if (frame == 0) {
      EXPECT_EQ(ids, BlobIds{1});
    }
    if (frame >= 0 && frame < rest_frames) continue;
    if (frame >= 0 && frame < rest_frames + 15) one.heading -= turn / 15;
    for (Animal* animal : {&one, &other}) animal->place = animal->place + kSpeed * animal->ahead();
  }
  return ids;
}

TEST(Merges, TwoThatCrossKeepTheirIds) {
  for (const double angle : {0.6, 1.5, 2.4, 3.1}) {
    EXPECT_EQ(ids_after_crossing(angle, 0, 0), (BlobIds{1, 2})) << angle;
    EXPECT_EQ(ids_after_crossing(angle, 40, 0), (BlobIds{1, 2})) << angle << ", resting";
    EXPECT_EQ(ids_after_crossing(angle, 20, 1), (BlobIds{1, 2})) << angle << ", turning";
  }
}

// As they do from their ghosts in the first frames, or through doors.
TEST(Merges, TwoThatHaveJustComeIntoViewKeepTheirIds) {
  constexpr double kSpeed = 4;
  constexpr int kApproachFrames = 24;
  for (const double angle : {0.6, 0.8, 1.0}) {
    Linker linker(kArena, 0, 3);
    BlobIds ids;
    for (int frame = 1; frame < 2 * kApproachFrames; ++frame) {
      std::array<Animal, 2> pair{{{{200, 200}, 0.2}, {{200, 200}, 0.2 + angle}}};
      const double hidden = 1 - frame * kSpeed / kLength;
      std::vector<Detection> parts;
      for (Animal& animal : pair) {
        animal.place = animal.place + (frame - kApproachFrames) * kSpeed * animal.ahead();
        parts.push_back(blob_of(
            animal.place, [&](Point p) { return animal.covers(p) && animal.along(p) > hidden; }));
      }
      ids = hidden > -1 ? link_blobs(linker, parts) : link_pair(linker, pair[0], pair[1]);
    }
    EXPECT_EQ(ids, (BlobIds{1, 2})) << angle;
  }
}

TEST(Merges, AGhostThatFadesWithinABlobIsNotCarriedAlong) {
  Linker linker(kArena, 0, 3);
  const Animal ghost{{100, 200}};
  for (int frame = 0; frame < 60; ++frame) {
    const Animal walker{{100, 250 - 2.0 * frame}, std::numbers::pi / 2};
    const Detection alone = blob_of(walker.place, [&](Point p) { return walker.covers(p); });
    const BlobIds ids = frame < 25 ? link_pair(linker, walker, ghost) : link_blobs(linker, {alone});
    ASSERT_EQ(ids[0], 1) << frame;
  }
  // Another comes out beside it. It is not the ghost.
  const Animal walker{{100, 130}, std::numbers::pi / 2};
  EXPECT_EQ(link_pair(linker, walker, {{120, 130}, walker.heading}), (BlobIds{1, 3}));
}

// The ghost is the older of the two. Most of it is learnt at once, and the rest joins the animal.
TEST(Merges, AnAnimalThatLeavesItsFirstPlaceDoesNotTakeItsGhostsId) {
  constexpr int kLearntFrame = 16;
  const Animal ghost{{100, 200}};
  for (const double speed : {1.4, 1.7, 2.0}) {
    for (const double learnt_up_to : {0.3, 0.6, 0.8}) {
      Linker linker(kArena, 0, 3);
      for (int frame = 1; frame < 40; ++frame) {
        const Animal walker{{100 + speed * frame, 200}};
        const auto in_model = [&](Point p) {
          return ghost.covers(p) && (frame < kLearntFrame || ghost.along(p) > learnt_up_to);
        };
        const auto part = [&](bool of_ghost, bool of_walker) {
          return blob_of(ghost.place + Point{speed * frame / 2, 0}, [&](Point p) {
            return in_model(p) != walker.covers(p) && (in_model(p) ? of_ghost : of_walker);
          });
        };
        std::vector<Detection> blobs{part(true, false), part(false, true)};
        const double overlap = 2 * kLength - speed * frame;
        if (frame >= kLearntFrame && overlap > -4) blobs = {part(true, true)};
        ASSERT_EQ(link_blobs(linker, blobs).back(), 2)
            << speed << " " << learnt_up_to << " " << frame;
      }
    }
  }
}

TEST(Merges, ASmallOlderThingDoesNotGiveItsIdToTheAnimalThatCoversIt) {
  Linker linker(kArena, 0, 3);
  const auto is_pellet = [](Point p) { return squared(p - Point{200, 210}) < 36; };
  const Detection pellet = blob_of({200, 210}, is_pellet);
  for (int frame = 0; frame < 60; ++frame) {
    const Animal walker{{140 + 2.0 * frame, 200}};
    const Detection alone = blob_of(walker.place, [&](Point p) { return walker.covers(p); });
    const Detection both =
        blob_of(walker.place, [&](Point p) { return walker.covers(p) || is_pellet(p); });
    if (std::abs(walker.place.x - 200) < kLength) {
      ASSERT_EQ(link_blobs(linker, {both}), BlobIds{2}) << frame;
    } else {
      ASSERT_EQ(link_blobs(linker, {pellet, alone}), (BlobIds{1, 2})) << frame;
    }
  }
}

TEST(Merges, TwoThatMeetAndBackAwayKeepTheirIds) {
  Linker linker(kArena, 0, 3);
  BlobIds ids;
  for (int frame = -30; frame <= 30; ++frame) {
    const double gap = 8 + 1.5 * std::max(0, std::abs(frame) - 8);
    ids = link_pair(linker, {{200 - gap, 200}, 0}, {{200 + gap, 202}, 3.1});
  }
  EXPECT_EQ(ids, (BlobIds{1, 2}));
}

TEST(Merges, ABlobThatBreaksInTwoKeepsItsIdAndTheFragmentsIdEnds) {
  for (const double cut : {-0.4, 0.0, 0.4}) {
    Linker linker(kArena, 0, 3);
    std::uint64_t fragment = 1;
    for (int frame = 0; frame < 60; ++frame) {
      const Animal animal{{50 + 3.0 * frame, 200}};
      const auto part = [&](double from, double to) {
        return blob_of(animal.place, [&](Point p) {
          return animal.covers(p) && animal.along(p) > from && animal.along(p) < to;
        });
      };
      if (frame % 20 < 10 || frame % 20 >= 15) {
        ASSERT_EQ(link_blobs(linker, {part(-1, 1)}), BlobIds{1}) << cut << " " << frame;
        continue;
      }
      BlobIds ids = link_blobs(linker, {part(-1, cut - 0.05), part(cut + 0.05, 1)});
      std::ranges::sort(ids);
      if (frame % 20 == 10) ++fragment;
      ASSERT_EQ(ids, (BlobIds{1, fragment})) << cut << " " << frame;
    }
  }
}

}  // namespace
}  // namespace fovea::linking
