#include "daemon/config/config.hpp"

#include <gmock/gmock.h>

#include "daemon/config/listen_address.hpp"
#include "daemon/config/stage_list.hpp"
#include "daemon/config/stage_text.hpp"

namespace fovea {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::StartsWith;

// Two lines, so that what a test adds starts on line 3.
const std::string kEye = "[streams.eye]\nsource = 'synthetic:eye'\n";

Config parse(std::string_view text) { return parse_config(text, "lab.toml", {}); }

template <typename Action>
std::string usage_error_of(Action action) {
  try {
    action();
  } catch (const UsageError& error) {
    return error.what();
  }
  return "no error";
}

TEST(Config, ReadsEverySetting) {
  const Config config = parse(R"(
    [server]
    listen = "[::1]:9000"
    allowed_origins = ["https://lab.example:8443"]
    max_clients = 7
    max_message_mib = 2
    [devices]
    memory_fraction = 0.5
    cpu_threads = 3
    [streams.eye]
    source = "synthetic:eye"
    backend = "cuda:1"
    queue_frames = 5
    always = true
    priority = "high"
    wait = "spin"
    fps = 120
  )");
  EXPECT_EQ(config.server.host, "::1");
  EXPECT_EQ(config.server.port, 9000);
  EXPECT_THAT(config.server.allowed_origins, ElementsAre("https://lab.example:8443"));
  EXPECT_EQ(config.server.max_clients, 7);
  EXPECT_EQ(config.server.max_message_bytes, 2U << 20);
  EXPECT_EQ(config.devices.memory_fraction, 0.5);
  EXPECT_EQ(config.devices.cpu_threads, 3);
  const StreamSettings& eye = config.streams.at(0);
  EXPECT_EQ(eye.source.uri, "synthetic:eye");
  EXPECT_EQ(eye.source.params, (ParamMap{{"fps", 120.0}}));
  EXPECT_EQ(eye.backend.backend, "cuda");
  EXPECT_EQ(eye.backend.index, 1);
  EXPECT_EQ(eye.queue_frames, 5);
  EXPECT_TRUE(eye.always);
  EXPECT_EQ(eye.urgency.priority, Priority::high);
  EXPECT_EQ(eye.urgency.waiting, Waiting::spin);
}

TEST(Config, KeepsStreamsInFileOrder) {
  const auto named = [](const char* name) { return Field(&StreamSettings::name, name); };
  const Config config =
      parse("[streams.z]\nsource='push:'\n" + kEye + "[streams.m]\nsource='push:'");
  EXPECT_THAT(config.streams, ElementsAre(named("z"), named("eye"), named("m")));
}

TEST(Config, OnlyStreamsWithoutABackendGetTheDefault) {
  const Config config =
      parse_config(kEye + "[streams.b]\nsource='push:'\nbackend='auto'", "lab.toml", {"cpu"});
  EXPECT_EQ(config.streams.at(0).backend.backend, "cpu");
  EXPECT_EQ(config.streams.at(1).backend.backend, "auto");
}

TEST(Config, TakesStagesInEveryForm) {
  const auto stages = parse_stage_flags({"gaussian:sigma=2,name=soft", "sobel:input=source"});
  EXPECT_EQ(stages.at(0).name, "soft");
  EXPECT_EQ(stages.at(0).params.at("sigma"), ParamValue(2.0));
  EXPECT_EQ(stages.at(1).input, "source");
  for (const char* form : {
           "stages = [{type='gaussian', sigma=2, name='soft'}, {type='sobel', input='source'}]",
           "stages = ['gaussian:sigma=2,name=soft', {type='sobel', input='source'}]",
           "[[streams.eye.stages]]\ntype='gaussian'\nsigma=2.0\nname='soft'\n"
           "[[streams.eye.stages]]\ntype='sobel'\ninput='source'",
       }) {
    EXPECT_TRUE(parse(kEye + form).streams.at(0).stages == stages) << form;
  }
}

TEST(Config, ReadsWhatEditorsSave) {
  const auto utf16 = [](std::string_view ascii, bool big_endian) {
    std::string bytes;
    for (const char c : ascii) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
    return bytes;
  };
  for (const std::string& bytes : {
           "\xef\xbb\xbf" + kEye,
           "[streams.eye]\r\nsource = 'synthetic:eye' # \u00e9\r\n"s,
           "[streams.eye]\rsource = 'synthetic:eye'\r"s,
           "\xff\xfe" + utf16(kEye, false),
           "\xfe\xff" + utf16(kEye, true),
           utf16(kEye, false),
       }) {
    EXPECT_EQ(parse(bytes).streams.at(0).source.uri, "synthetic:eye");
  }
}

TEST(Config, EachMistakeGetsItsLineAndItsFix) {
  struct Case {
    std::string text;
    int line;
    std::string message;
  };
  const std::vector<Case> cases{
      {"\n[sever]", 2, "unknown table 'sever'; did you mean 'server'?"},
      {"listen = 'a:1'", 1, "'listen' must stand in a table"},
      {"server = 1", 1, "'server' must be a table such as [server], not 1"},
      {"[[streams]]\nname = 'a'", 1, "must be a table such as [streams.NAME]"},
      {"[streams]\nsource = 'push:'", 2, "must stand in a stream's own table"},
      {"[server]\nlisen = 'a:1'", 2, "did you mean 'listen'? Allowed: listen, allowed_origins"},
      {"[server]\nlisten = 8750", 2, "a string such as \"127.0.0.1:8750\", not 8750"},
      {"[server]\nlisten = 'a:65536'", 2, "from 0 to 65535"},
      {"[server]\nmax_clients = 0", 2, "'max_clients' must be a whole number from 1"},
      {"[server]\nallowed_origins = '*'", 2, "must be a list"},
      {"[server]\nallowed_origins = [\n'https://a.example/']", 3, "with no path"},
      {"[devices]\nmemory_fraction = 80", 2, "to 1, not 80"},
      {"[devices]\nthreads = 2", 2, "did you mean 'cpu_threads'?"},
      {"[streams.caméra]\nsource = 'push:'", 1, "put such a name in quotes"},
      {"[streams.'a b']\nsource = 'push:'", 1, "'a b' cannot name a stream"},
      {"\n[streams.eye]\nfps = 1", 2, "stream 'eye' has no 'source'"},
      {"[streams.eye]\nsource = 0", 2, "'source' must be a string, not 0"},
      {"[streams.eye]\nsource = 'synthetic:eyes'", 2, "did you mean 'synthetic:eye'?"},
      {"[streams.eye]\nsource = 'synthetic:eye?fps=-1'", 2, "'fps' must be a number"},
      {"[streams.eye]\nsource = 'absent.y4m'", 2, "absent.y4m"},
      {kEye + "bakend = 'cpu'", 3, "did you mean 'backend'?"},
      {kEye + "widht = 3", 3, "did you mean 'width'?"},
      {kEye + "fps = 2024-01-01", 3, "not a date or time"},
      {kEye + "backend = 'cude'", 3, "did you mean 'cuda"},
      {kEye + "stages = 'sobel'", 3, "'stages' must be a list"},
      {kEye + "stages = [\n3]", 4, "a stage must be a table"},
      {kEye + "stages = [\n{ sigma = 1 }]", 4, "no 'type'"},
      {kEye + "stages = [\n'sobel',\n{ type = 'sobol' }]", 5, "did you mean 'sobel'?"},
      {kEye + "stages = [\n'gaussian:sgima=1']", 4, "did you mean 'sigma'?"},
      {kEye + "stages = [\n'sobel:inptu=source']", 4, "did you mean 'input'?"},
      {kEye + "stages = [\n'sobel:input=sorce']", 4, "did you mean 'source'?"},
      {kEye + "stages = ['sobel:name=a',\n'gray:name=a']", 4, "the name 'a' is taken"},
      {kEye + "stages = ['separable:row=[1,\"a\"]']", 3, "not a list that holds \"a\""},
      {kEye + "[[streams.eye.stages]]\ntype = 'gaussian'\nsigma = -1", 5,
       "'sigma' must be a number"},
      {kEye + "[[streams.eye.stages]]\ntype = 'separable'\nrow = [1, 1]", 5, "odd"},
      {kEye + "stages = [{ type = 'sobel',\nborder = 'zero' }]", 3, "must stand on one line"},
      {kEye + std::string(5000, '.'), 3, "too long"},
      {kEye + kEye, 3, "redefine"},
      {kEye + "backend = cpu", 3, "Text needs \"quotes\""},
      {kEye + "backend = \u201ccpu\u201d", 3, "typographic quotes"},
      {kEye + "fps =\u00a030", 3, "no-break"},
      {kEye + R"(backend = "a\d")", 3, "single quotes"},
      {kEye + "# caf\xe9", 3, "save the file as UTF-8"},
      {"\0\0\0\x20"
       "ftypisom"s,
       1, "use --source"},
  };
  for (const Case& bad : cases) {
    EXPECT_THAT(usage_error_of([&] { parse(bad.text); }),
                AllOf(StartsWith(fmt::format("lab.toml:{}: ", bad.line)), HasSubstr(bad.message)))
        << bad.text;
  }
}

TEST(Config, ReportsEveryMistakeAtOnceInFileOrder) {
  const std::string text = kEye + R"(stages = [
      { type = "gaussian", sigma = -1, edge = "zero" },
      { type = "sobel", input = "nothing" },
      { type = "sobol" },
      { type = "yuv420", layout = "nv21" },
    ]
    fps = 0
    [server]
    port = 1)";
  EXPECT_THAT(usage_error_of([&] { parse(text); }),
              testing::MatchesRegex("7 problems:\nlab.toml:4: .*'sigma'.*\nlab.toml:4: .*'edge'.*\n"
                                    "lab.toml:5: .*\nlab.toml:6: .*\nlab.toml:7: .*\n"
                                    "lab.toml:9: .*\nlab.toml:11: .*"));
}

TEST(Config, AFileThatCannotBeReadIsNamed) {
  EXPECT_THAT(usage_error_of([] { load_config("absent.toml", {}); }),
              AllOf(HasSubstr("absent.toml"), HasSubstr("No such file")));
  EXPECT_THAT(usage_error_of([] { load_config("tests", {}); }), HasSubstr("Is a directory"));
  EXPECT_THAT(usage_error_of([] { load_config("/dev/zero", {}); }), HasSubstr("at most 4 MiB"));
}

TEST(Config, TheExampleIsValid) {
  EXPECT_FALSE(load_config("systemd/fovea.toml", {}).streams.empty());
}

TEST(ListenAddress, NeedsAHostAndAPort) {
  ServerSettings server;
  for (const char* bad : {"", "8750", ":8750", "host", "host:", "host:-1", "host:80x", "::1:80",
                          "[::1]", "http://host:80"}) {
    EXPECT_THROW(set_listen_address(server, bad), UsageError) << bad;
  }
  set_listen_address(server, "localhost:0");
  EXPECT_EQ(server.host, "localhost");
  EXPECT_EQ(server.port, 0);
}

TEST(StageText, ValuesAreTomlOrBareWords) {
  const std::vector<std::pair<std::string, ParamValue>> cases{
      {"3", std::int64_t{3}},
      {"-1.5e1", -15.0},
      {".5", 0.5},
      {"true", true},
      {" [1, 2.5,1] ", std::vector{1.0, 2.5, 1.0}},
      {"[.5, 1]", std::vector{0.5, 1.0}},
      {"nv12", "nv12"s},
      {"a:b=c", "a:b=c"s},
      {"1#2", "1#2"s},
      {"2024-01-01", "2024-01-01"s},
      {R"("a,\"]")", "a,\"]"s},
      {"'3'", "3"s},
  };
  for (const auto& [text, value] : cases) {
    const TomlNode table = stage_text_to_table("kind:key=" + text + ",name=7", 1);
    EXPECT_EQ(table.find("key")->value, value) << text;
    EXPECT_EQ(table.find("name")->value, ParamValue("7"s)) << text;
  }
}

TEST(StageText, EachMistakeQuotesItsFlag) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "type or type:key=value"},
      {"gaussian,sigma=1", "type or type:key=value"},
      {"gaussian:1", "'1' is not key=value"},
      {"gaussian:sigma=", "'sigma' has no value"},
      {"gaussian:sigma=1,sigma=2", "'sigma' is given twice"},
      {"gaussian:sigma=wide", "not \"wide\""},
      {"gaussian:sigma=nan", "not nan"},
      {"separable:row=1,2,1", "key=[1,2,1]"},
      {"separable:row=[1,x,1]", "'row' must be a list"},
      {"separable:row=[1,2", "the value of 'row' is not TOML"},
      {"sobel:output=magnitud", "did you mean 'magnitude'?"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT(usage_error_of([&] {
                  parse_stage_flags({"gray", bad.first});
                }),
                AllOf(StartsWith("--stage " + bad.first + ": "), HasSubstr(bad.second)));
  }
}

}  // namespace
}  // namespace fovea
