// What every Deployer must do.
#include "artifacts/folder.h"
#include "base/env.h"
#include "deploy/processes.h"
#include "support/models.h"
#include "support/testing.h"

namespace joust {
namespace {

constexpr Seconds kPatience{60};

class DeployerContract : public testing::TestWithParam<std::unique_ptr<Deployer> (*)(Artifacts&)> {
 protected:
  WorkerSpec Stored(const std::string& bytes) const {
    Must(artifacts->Put("model.gguf", [&](const Path& path) { return WriteFile(path, bytes); }));
    return SpecFor({"model.gguf"});
  }

  TempFolder folder;
  std::unique_ptr<Artifacts> artifacts = Must(OpenFolderArtifacts(folder.path()));
  std::unique_ptr<Deployer> deployer = GetParam()(*artifacts);
};

TEST_P(DeployerContract, AWorkerAnswersItsTokenUntilItIsStopped) {
  const WorkerSpec spec = Stored(Must(ReadFile(Converted("tiny/llama"))));
  deployer->Start(spec);
  const Endpoint endpoint = Must(deployer->Await(spec.name, kPatience, {}));
  EXPECT_EQ(Must(Predict(endpoint, {}, kPatience, {})).candidates.size(), 8);
  EXPECT_TRUE(Fails(Predict({endpoint.url, "guess"}, {}, kPatience, {}), Code::kUnauthenticated));
  deployer->Stop(spec.name);
  EXPECT_TRUE(deployer->Observe().empty());
  EXPECT_TRUE(Fails(Predict(endpoint, {}, kPatience, {}), Code::kUnavailable));
}

TEST_P(DeployerContract, AWorkerThatCannotLoadSaysWhyAndCountsItsFailures) {
  const WorkerSpec spec = Stored("no model");
  for (const int failures : {1, 2}) {
    deployer->Start(spec);
    EXPECT_TRUE(
        Fails(deployer->Await(spec.name, kPatience, {}), Code::kUnavailable, "not a whole GGUF"));
    EXPECT_EQ(Must(deployer->Find(spec.name)).failures, failures);
  }
}

TEST_P(DeployerContract, AMissingArtifactIsAFailureToo) {
  const WorkerSpec spec = SpecFor({"absent.gguf"});
  EXPECT_TRUE(Fails(deployer->Await(spec.name, Seconds(0.1), {}), Code::kTimeout));
  deployer->Start(spec);
  EXPECT_TRUE(
      Fails(deployer->Await(spec.name, kPatience, {}), Code::kUnavailable, "absent.gguf is gone"));
}

INSTANTIATE_TEST_SUITE_P(Processes, DeployerContract, testing::Values([](Artifacts& artifacts) {
                           return MakeProcessDeployer({SiblingProgram("joust-worker")}, artifacts);
                         }));

}  // namespace
}  // namespace joust
