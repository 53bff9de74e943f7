#include "daemon/streams/events/event_log.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <cstddef>
#include <string>
#include <thread>

#include "base/error.hpp"
#include "base/utf8.hpp"
#include "daemon/streams/events/event_json.hpp"

namespace fovea {
namespace {

using testing::HasSubstr;
using testing::Not;

Event change(int from, int to, const std::string& route) {
  return {.stream = "eye",
          .text = "blur.sigma = " + std::to_string(to),
          .topic = "blur.sigma",
          .was = std::to_string(from),
          .route = route};
}

TEST(EventLog, MergesADragButNotAChangeByAnotherRoute) {
  EventLog log;
  for (int value = 1; value < 100; ++value) log.add(change(value, value + 1, "WebSocket"));
  const auto revision = log.list().revision;
  log.add(change(100, 5, "PATCH"));
  log.add(change(5, 6, "WebSocket"));

  const auto events = log.list().events;
  ASSERT_EQ(events.size(), 3);
  EXPECT_EQ(events[0].text, "blur.sigma = 100");
  EXPECT_EQ(events[0].was, "1");
  EXPECT_EQ(events[0].count, 99);
  EXPECT_EQ(log.list(revision).events.size(), 2);
}

TEST(EventLog, AddsUpTheOutagesOfAFlappingCamera) {
  constexpr std::chrono::milliseconds kLength{5};
  EventLog log;
  const Event outage{EventKind::outage, "door", "refused", "camera"};
  for (int round = 0; round < 3; ++round) {
    log.hold(outage);
    std::this_thread::sleep_for(kLength);
    log.hold(outage);
    EXPECT_TRUE(log.list().events.at(0).is_ongoing);
    log.end_all("door");
  }
  const auto events = log.list().events;
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(events[0].count, 3);
  EXPECT_GE(events[0].duration_ms, 3 * kLength.count());
  EXPECT_FALSE(events[0].is_ongoing);
}

TEST(EventLog, AFloodPushesOutOnlyItsOwnEvents) {
  EventLog log;
  log.restore({.events = {{EventKind::outage, "door", "last night"}}, .since_ms = 1});
  log.hold({EventKind::failure, "noisy", "goes on"});
  for (std::size_t index = 0; index < EventLog::kMaxEvents + 5; ++index) {
    log.add({EventKind::failure, "noisy", std::to_string(index)});
  }
  const EventList list = log.list();
  ASSERT_EQ(list.events.size(), EventLog::kMaxEvents);
  EXPECT_EQ(list.events[0].text, "last night");
  EXPECT_EQ(list.events[1].text, "goes on");
  EXPECT_EQ(list.events[2].text, "7");
  EXPECT_GT(list.since_ms, 1);
}

TEST(EventLog, CutsLongTextsAndShowsNoPassword) {
  for (std::size_t padding = 370; padding < 410; ++padding) {
    EventLog log;
    log.add({EventKind::failure, "door", std::string(padding, 'x') + " rtsp://me:hunter2@cam/äää"});
    const std::string text = log.list().events.at(0).text;
    EXPECT_THAT(text, Not(HasSubstr("me:")));
    EXPECT_EQ(text, valid_utf8(text));
    EXPECT_LT(text.size(), 410);
  }
}

TEST(EventJson, ComesBackTheSameAndRefusesAnyPartOfIt) {
  EventLog log;
  log.add(change(1, 2, "PATCH"));
  log.add({.kind = EventKind::reload, .text = "a \"b\"\nc", .view_text = "refused"});
  const std::string json = events_json(log.list());
  EventLog restored;
  restored.restore(parse_events_json(json));
  EXPECT_EQ(events_json(restored.list()), json);
  for (std::size_t length = 0; length + 1 < json.size(); ++length) {
    EXPECT_THROW(parse_events_json(json.substr(0, length)), Error);
  }
  EXPECT_THROW(parse_events_json(R"({"since_ms":1,"events":[{"kind":7}]})"), Error);
}

}  // namespace
}  // namespace fovea
