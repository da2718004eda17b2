#include "control/server/config.h"

#include "support/testing.h"

#include <fmt/ranges.h>

namespace joust::control {
namespace {

TEST(Config, FlagsBeatVariablesWhichBeatTheFileWhichBeatsDefaults) {
  const TempFolder folder;
  Must(WriteFile(
      folder / "joust.yaml",
      "threads: 1\ncache_mb: 1\nrequest_timeout: 1.5\nreward_models: [a/b, c/d]\ndata: ~/d"));
  const ServerConfig config = Must(LoadConfig(
      {{"threads", "3"}, {"cache-mb", ""}}, EnvironmentOf({{"JOUST_CONFIG", folder / "joust.yaml"},
                                                           {"JOUST_THREADS", "2"},
                                                           {"JOUST_CACHE_MB", "2"},
                                                           {"HOME", "/h"}})));
  EXPECT_EQ(config.workers.threads, 3);
  EXPECT_EQ(config.workers.cache_bytes, 2 << 20);
  EXPECT_EQ(config.pipeline.timeouts.request, Seconds(1.5));
  EXPECT_THAT(config.pipeline.convert.default_rewards, testing::ElementsAre("a/b", "c/d"));
  EXPECT_EQ(config.data, "/h/d");
  EXPECT_EQ(net::UrlOf(config.listen), "http://127.0.0.1:8700");
}

TEST(Config, AFileMayUseAllOfYamlsSpellings) {
  const TempFolder folder;
  const auto load = [&](std::string_view text) {
    Must(WriteFile(folder / "joust.yaml", text));
    return LoadConfig({{"config", folder / "joust.yaml"}}, EnvironmentOf({{"HOME", "/h"}}));
  };
  const ServerConfig config =
      Must(load("small: &small {threads: '3'}\n<<: *small\nevaluations: none\nretirement: No\n"
                "guard_unsafe_labels: [Yes]"));
  EXPECT_EQ(config.workers.threads, 3);
  EXPECT_THAT(config.pipeline.evaluation.stages, testing::IsEmpty());
  EXPECT_EQ(kEnforcementNames[config.arena.retirement_mode], "off");
  EXPECT_THAT(config.pipeline.evaluation.rubric.unsafe_labels, testing::ElementsAre("Yes"));
  EXPECT_EQ(Must(load("evaluations: []")).pipeline.evaluation.stages.size(), 2);
  EXPECT_TRUE(Fails(load("guard_prompt: {reply}"), Code::kInvalid, "guard_prompt is a map"));
  EXPECT_TRUE(Fails(load("small: &small {threads: 3}"), Code::kInvalid, "small is not a setting"));
}

TEST(Config, AFaultNamesWhereItWasGiven) {
  const TempFolder folder;
  Must(WriteFile(folder / "joust.yaml", "lisen: x"));
  const Environment none = EnvironmentOf({});
  EXPECT_TRUE(Fails(LoadConfig({{"threads", "0"}}, none), Code::kInvalid, "--threads: '0'"));
  EXPECT_TRUE(Fails(LoadConfig({{"freeze-timeout", "1"}}, none), Code::kInvalid, "at least 2"));
  EXPECT_TRUE(Fails(LoadConfig({}, EnvironmentOf({{"JOUST_LISTEN", "80"}})), Code::kInvalid,
                    "JOUST_LISTEN"));
  EXPECT_TRUE(Fails(LoadConfig({{"config", folder / "joust.yaml"}}, none), Code::kInvalid,
                    "lisen is not a setting; did you mean listen?"));
  EXPECT_TRUE(Fails(LoadConfig({{"evaluations", "none"}, {"min-safety-score", "0.9"}}, none),
                    Code::kInvalid, "no model could ever battle"));
}

TEST(Config, ABadDatabaseUrlIsRefusedWithoutItsPassword) {
  const Environment none = EnvironmentOf({});
  for (const char* url :
       {"mysql://ann:sesame@db/joust", "postgres://ann:sesame%zz@db", "postgres://ann:a@sesame@db",
        "postgres://ann:sesame/1@db/joust", "postgres://ann:sesame@db?colour=red", "sesame"}) {
    const Result<ServerConfig> config = LoadConfig({{"database-url", url}}, none);
    ASSERT_TRUE(Fails(config, Code::kInvalid, "postgresql://USER")) << url;
    EXPECT_FALSE(config.error().message.contains("sesame"));
  }
  for (const char* url : {"postgres://ann:a%40b@db:5/joust?sslmode=require\n", "postgresql://"}) {
    EXPECT_TRUE(Must(LoadConfig({{"database-url", url}}, none)).uses_postgres());
  }
}

TEST(Config, PassesEveryWorkerSettingToTheWorkers) {
  const ServerConfig config = Must(LoadConfig({{"threads", "3"}, {"prefix-cache-mb", "0"}},
                                              EnvironmentOf({{"JOUST_BACKEND", "llama"}})));
  const Command command = Must(WorkerCommand({}, config.workers, nullptr));
  EXPECT_THAT(
      fmt::to_string(fmt::join(command.arguments, " ")),
      testing::HasSubstr("--threads 3 --cache-mb 2048 --prefix-cache-mb 0 --backend llama"));

  const Environment none = EnvironmentOf({});
  EXPECT_EQ(Must(LoadConfig({}, none)).workers.threads, UsableProcessors());
  EXPECT_TRUE(Fails(LoadConfig({{"prefix-cache-mb", "-1"}}, none), Code::kInvalid,
                    "--prefix-cache-mb: '-1' is not a whole number from 0 to 16777216."));
  EXPECT_TRUE(Fails(LoadConfig({{"backend", "tpu"}}, none), Code::kInvalid,
                    "--backend: 'tpu' is not auto, cpu or llama."));
}

}  // namespace
}  // namespace joust::control
