#include "domain/model_ref.h"

#include "support/testing.h"

namespace joust {
namespace {

TEST(ModelRef, ReadsWhatPeoplePaste) {
  for (const char* text :
       {"a/b.c", " a/b.c\n", "https://huggingface.co/a/b.c/", "hf.co/a/b.c@main"}) {
    const ModelRef ref = Must(ParseModelRef(text));
    EXPECT_EQ(ref.repo, "a/b.c");
    EXPECT_EQ(ref.revision, "main");
  }
  EXPECT_EQ(Must(ParseModelRef("gpt2@refs/pr/1")).revision, "refs/pr/1");
}

TEST(ModelRef, RefusesWhatCouldLeaveTheCacheOrPassForAFlag) {
  for (const char* text :
       {"", "/etc", "../x", "a/..", "a/b/c", "a b", "--help", "a--b", "a/b@", "a/b@../../x"}) {
    EXPECT_TRUE(Fails(ParseModelRef(text), Code::kInvalid, "owner/name")) << text;
  }
}

TEST(ArtifactName, DependsOnRepoCommitAndProfile) {
  const std::set<std::string> names{
      ArtifactName({"a/b-c", "1"}, Profile::kQ8), ArtifactName({"a-b/c", "1"}, Profile::kQ8),
      ArtifactName({"a/b-c", "2"}, Profile::kQ8), ArtifactName({"a/b-c", "1"}, Profile::kQ4)};
  EXPECT_EQ(names.size(), 4);
}

}  // namespace
}  // namespace joust
