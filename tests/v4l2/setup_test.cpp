// Options, the choice of a mode, controls, reasons for not starting, and the list of cameras.
#include <cerrno>
#include <tuple>

#include "daemon/sources/v4l2/camera_list.hpp"
#include "daemon/sources/v4l2/controls.hpp"
#include "tests/v4l2/camera_test.hpp"

namespace fovea::test {
namespace {

namespace fs = std::filesystem;

class Webcam : public CameraTest {
 protected:
  Webcam() {
    camera->modes = {{V4L2_PIX_FMT_MJPEG, 64, 48, {{1, 30}, {1, 120}}},
                     {V4L2_PIX_FMT_MJPEG, 128, 72, {{1001, 30000}}},
                     {V4L2_PIX_FMT_YUYV, 32, 24, {{1, 15}, {1, 30}}},
                     {V4L2_PIX_FMT_YUYV, 64, 48, {{1, 15}, {1, 30}}},
                     {V4L2_PIX_FMT_YUYV, 128, 72, {{2, 15}}},
                     {V4L2_PIX_FMT_H264, 64, 48}};
    camera->present = camera->modes[0];
    const auto while_automatic = [this](std::int32_t) {
      return value(V4L2_CID_EXPOSURE_AUTO) == 3;
    };
    camera->controls = {
        {V4L2_CID_USER_CLASS, {"User Controls", 0, 0, 0, V4L2_CTRL_TYPE_CTRL_CLASS}},
        {V4L2_CID_AUTOGAIN, {"Gain, Automatic", 0, 1, 1, V4L2_CTRL_TYPE_BOOLEAN}},
        {V4L2_CID_GAIN, {"Gain", 0, 100, 4}},
        {V4L2_CID_HUE, {"Hue", -40, 40}},
        {V4L2_CID_EXPOSURE_AUTO, {"Auto Exposure", 0, 3, 3, V4L2_CTRL_TYPE_MENU}},
        {V4L2_CID_EXPOSURE_ABSOLUTE,
         {"Exposure Time, Absolute", 1, 5000, 156, V4L2_CTRL_TYPE_INTEGER, while_automatic}}};
  }

  std::int32_t& value(std::uint32_t id) { return camera->controls.at(id).value; }

  std::string chosen(std::string_view query) {
    camera->present = camera->modes[0];
    return outcome(query);
  }
};

TEST_F(Webcam, ChoosesWhatWasLeftOpen) {
  EXPECT_EQ(chosen(""), "YUYV 64x48 1/30");
  EXPECT_EQ(chosen("fps=15"), "YUYV 64x48 1/15");
  EXPECT_EQ(chosen("fps=120"), "MJPG 64x48 1/120");
  EXPECT_EQ(chosen("fps=7.5"), "YUYV 128x72 2/15");
  EXPECT_EQ(chosen("format=mjpeg"), "MJPG 64x48 1/120");
  EXPECT_EQ(chosen("width=128"), "MJPG 128x72 1001/30000");
  EXPECT_EQ(chosen("height=24"), "YUYV 32x24 1/30");
  EXPECT_EQ(chosen("width=128&format=YUYV"), "YUYV 128x72 2/15");
  EXPECT_EQ(chosen("width=128&height=72&fps=30&format=mjpg"), "MJPG 128x72 1001/30000");
  EXPECT_EQ(times_logged("warning"), 0);
}

TEST_F(Webcam, ListsItsModesWhenNoneFits) {
  EXPECT_EQ(outcome("format=yuyv&width=128&height=72&fps=30"),
            "/dev/video0 has no mode with format=yuyv width=128 height=72 fps=30. It offers "
            "mjpeg: 64x48 at 120/30 fps; 128x72 at 29.97 fps. "
            "And yuyv: 32x24, 64x48 at 30/15 fps; 128x72 at 7.5 fps");
  for (const char* query : {"format=bayer", "width=65", "width=64&height=24", "fps=60"}) {
    EXPECT_TRUE(has(outcome(query), "has no mode with"));
  }
  EXPECT_EQ(camera->calls[VIDIOC_S_FMT], 0);
  camera->modes = {{V4L2_PIX_FMT_H264}};
  EXPECT_TRUE(has(outcome(""), "no format that Fovea reads; its formats are: H264"));
}

TEST_F(Webcam, TellsTheRangesOfItsExposureAndGain) {
  const std::vector<LiveRange> ranges = v4l2::read_live_ranges({*camera, "/dev/video0"});
  ASSERT_EQ(ranges.size(), 2U);
  const auto fields = [](const LiveRange& range) {
    return std::tuple(range.param, range.min, range.max, range.value.value_or(-1));
  };
  EXPECT_EQ(fields(ranges[0]), std::tuple("exposure_ms", 0.1, 500.0, 15.6));
  EXPECT_EQ(fields(ranges[1]), std::tuple("gain", 0.0, 100.0, 4.0));
}

TEST_F(Webcam, ASearchOpensOnlyAllowedDevices) {
  const fs::path folder = "dev";
  fs::create_directories(folder / "v4l/by-id");
  for (const char* name : {"video0", "video2"}) write_file(folder / name, "");
  fs::create_symlink("../../video2", folder / "v4l/by-id/usb-Fake");
  std::vector<std::string> opened;
  camera->on_open = [&](const std::string& path) {
    opened.push_back(path);
    return 0;
  };
  const CameraSearch none =
      v4l2::search_cameras(*camera, folder, [](const std::string&) { return "not allowed"; });
  EXPECT_TRUE(none.cameras.empty());
  EXPECT_TRUE(has(none.notes.at(0), "not allowed"));

  const CameraSearch one = v4l2::search_cameras(*camera, folder, [](const std::string& uri) {
    return uri.ends_with("video2") ? "" : "not allowed";
  });
  ASSERT_EQ(one.cameras.size(), 1U);
  const std::vector<std::string> names{folder / "v4l/by-id/usb-Fake", folder / "video2"};
  EXPECT_EQ(one.cameras[0].sources, names);
  EXPECT_EQ(opened, std::vector{names[1]});
}

TEST_F(Webcam, ChoosesWithinRanges) {
  camera->modes = {{V4L2_PIX_FMT_SRGGB8, 64, 48, {{1, 200}, {1, 2}}}};
  camera->size_range = {16, 256, 8, 16, 128, 2};
  camera->has_rate_range = true;
  EXPECT_EQ(chosen("format=bayer"), "RGGB 64x48 1/30");
  EXPECT_EQ(chosen("width=128&fps=12.5"), "RGGB 128x96 1000/12500");
  EXPECT_TRUE(has(chosen("width=100"), "16x16 to 256x128 in steps of 8x2 at 2 to 200 fps"));
  EXPECT_TRUE(has(chosen("fps=300"), "has no mode with fps=300"));
}

TEST_F(Webcam, ChecksWhatADriverThatListsNothingHasDone) {
  for (const auto request : {VIDIOC_ENUM_FRAMESIZES, VIDIOC_ENUM_FRAMEINTERVALS, VIDIOC_G_PARM}) {
    camera->errors[request] = ENOTTY;
  }
  EXPECT_EQ(chosen("width=32&height=24&fps=10"), "YUYV 32x24 1/30");
  EXPECT_EQ(times_logged("did not accept fps=10"), 1);
  EXPECT_EQ(chosen("width=50"), "/dev/video0 did not accept width=50; its driver chose 64x48 MJPG");
}

TEST_F(Webcam, SetsControlsAgainAfterAReturn) {
  const auto expect_set = [&] {
    EXPECT_EQ(value(V4L2_CID_EXPOSURE_AUTO), V4L2_EXPOSURE_MANUAL);
    EXPECT_EQ(value(V4L2_CID_EXPOSURE_ABSOLUTE), 25);
    EXPECT_EQ(value(V4L2_CID_AUTOGAIN), 0);
    EXPECT_EQ(value(V4L2_CID_GAIN), 0);
    EXPECT_EQ(value(V4L2_CID_HUE), -7);
  };
  const auto as_new = camera->controls;
  const auto unplug = [&] {
    expect_set();
    camera->is_unplugged = true;
    camera->controls = as_new;
  };
  play("exposure_ms=2.5&gain=0&controls=hue=-7, zoom = 2",
       {unplug, [&] { camera->is_unplugged = false; }});
  expect_set();
  EXPECT_EQ(times_logged("no control for 'zoom'"), 1);
  EXPECT_EQ(times_logged("[warning]"), 1);
}

TEST_F(Webcam, ReportsValuesOutOfRange) {
  EXPECT_EQ(outcome("exposure_ms=800&gain=101&controls=auto_exposure=9"), "YUYV 64x48 1/30");
  EXPECT_EQ(times_logged("exposure_ms=800 is outside its range of 0.1 to 500; using 500"), 1);
  EXPECT_EQ(times_logged("gain=101 is outside its range of 0 to 100; using 100"), 1);
  EXPECT_EQ(times_logged("auto_exposure=9 is outside its range of 0 to 3; it is ignored"), 1);
  EXPECT_EQ(value(V4L2_CID_EXPOSURE_ABSOLUTE), 5000);
  EXPECT_EQ(value(V4L2_CID_EXPOSURE_AUTO), V4L2_EXPOSURE_MANUAL);
}

TEST_F(Webcam, RunsWithoutControlsThatItLacksOrRefuses) {
  camera->controls[V4L2_CID_EXPOSURE_AUTO].refuses = [](std::int32_t) { return true; };
  EXPECT_EQ(outcome("exposure_ms=5"), "YUYV 64x48 1/30");
  EXPECT_EQ(times_logged("automatic exposure cannot be switched off"), 1);
  EXPECT_EQ(times_logged("it refused exposure_ms=5"), 1);
  camera->controls.clear();
  EXPECT_EQ(outcome("exposure_ms=5&gain=1"), "YUYV 64x48 1/30");
  EXPECT_EQ(times_logged("no control for 'exposure_ms'"), 1);
  EXPECT_EQ(times_logged("no control for 'gain'"), 1);
}

TEST_F(Webcam, LeavesControlsAloneUnlessAskedAndItsOwn) {
  outcome("");
  camera->errors[VIDIOC_REQBUFS] = EBUSY;
  EXPECT_TRUE(has(outcome("gain=9"), "is busy: another program or stream is using it"));
  EXPECT_EQ(camera->calls[VIDIOC_S_CTRL], 0);
}

TEST_F(Webcam, SaysWhyItCannotStart) {
  camera->strides = {100};
  EXPECT_TRUE(has(outcome(""), "states rows of 100 bytes, which cannot hold 64x48 yuyv"));
  camera->strides = {0};
  camera->errors = {{VIDIOC_STREAMON, ENOSPC}};
  EXPECT_TRUE(has(outcome(""), "too little bandwidth"));
  camera->errors = {{VIDIOC_QUERYBUF, EINVAL}};
  EXPECT_TRUE(has(outcome(""), "failed to describe its buffers"));
  camera->errors = {{VIDIOC_S_FMT, EBUSY}};
  EXPECT_TRUE(has(outcome(""), "is busy"));
  camera->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_READWRITE;
  EXPECT_TRUE(has(outcome(""), "cannot stream"));
  camera->capabilities = V4L2_CAP_META_CAPTURE | V4L2_CAP_STREAMING;
  EXPECT_TRUE(has(outcome(""), "does not capture video"));
  camera->on_open = [](const std::string&) { return EACCES; };
  EXPECT_TRUE(has(outcome(""), "no permission to open /dev/video0; add this user to its group"));
}

TEST_F(Webcam, IsNotOpenedBeforeItRuns) {
  EXPECT_TRUE(open("")->traits().live);
  EXPECT_TRUE(camera->calls.empty());
}

TEST_F(Webcam, IsListedWithItsPathsModesAndControls) {
  fs::create_directories("dev/v4l/by-id");
  for (const char* name : {"video2", "video3", "video10", "other"}) {
    write_file(fs::path("dev") / name, "");
  }
  fs::create_symlink("../../video2", "dev/v4l/by-id/usb-Fake-index0");
  fs::create_symlink("../../video3", "dev/v4l/by-id/usb-Fake-index1");
  fs::create_symlink("../../video4", "dev/v4l/by-id/usb-Gone-index0");
  camera->on_open = [&](const std::string& path) {
    if (path == "dev/video3") camera->capabilities = V4L2_CAP_META_CAPTURE;
    return path == "dev/video10" ? EACCES : 0;
  };
  const std::vector<std::string> cameras = v4l2::describe_cameras(*camera, "dev");
  ASSERT_EQ(cameras.size(), 2U);
  EXPECT_EQ(cameras[0], R"(dev/video2  Fake Cam (fake, usb-1)
  path      dev/v4l/by-id/usb-Fake-index0
  format    mjpeg
              64x48 at 120/30 fps
              128x72 at 29.97 fps
  format    yuyv
              32x24, 64x48 at 30/15 fps
              128x72 at 7.5 fps
  not read  H264
  controls  hue=0 (-40..40), gain_automatic=1 (0..1), gain=4 (0..100), auto_exposure=3 (0..3),
            exposure_ms=15.6 (0.1..500))");
  EXPECT_TRUE(has(cameras[1], "no permission to open dev/video10"));
  EXPECT_EQ(camera->calls[VIDIOC_S_FMT] + camera->calls[VIDIOC_REQBUFS], 0);
}

class CameraOptions : public InFolder {};

TEST_F(CameraOptions, AreCheckedWithoutTheCamera) {
  const auto problem = [](const std::string& uri) {
    return error_of<SettingError>([&] { check_source({.uri = uri}); });
  };
  EXPECT_NO_THROW(check_source({.uri = "/dev/v4l/by-id/absent?format=Y16&width=640&fps=30"}));
  EXPECT_TRUE(has(problem("v4l2:absent?format=mjpge"), "did you mean 'mjpeg'?"));
  EXPECT_TRUE(has(problem("v4l2:absent?fps=1e-9"), "'fps' must be 0 or at least"));
  for (const char* uri : {"v4l2:", "v4l2:0", "v4l2:///dev/video0"}) {
    EXPECT_TRUE(has(problem(uri), "name a camera by its path"));
  }
  for (const std::string controls : {"hue", "hue=", "=3", "hue=1.5", "hue=1,,gain=2"}) {
    EXPECT_TRUE(has(problem("v4l2:absent?controls=" + controls), "names with whole numbers"));
  }
}

TEST_F(CameraOptions, NameAFileThatTheKernelJudges) {
  EXPECT_TRUE(has(error_of([] { test::play("v4l2:absent"); }), "absent does not exist"));
  write_file("plain", "text");
  EXPECT_TRUE(has(error_of([] { test::play("v4l2:plain"); }), "plain is not a V4L2 device"));
}

}  // namespace
}  // namespace fovea::test
