#include "rating/vote_file.h"

#include "support/testing.h"

namespace joust {
namespace {

TEST(VoteFile, ReadsAlikeAsArenasAndSpreadsheetsSaveIt) {
  const std::vector<PairTally> expected{{"x", "y, \"z\"", 2, 0, 1}};
  for (const char* file : {
           R"(model_a,model_b,winner,count
              x,"y, ""z""",model_a,2
              x,"y, ""z""",tie,1)",
           "\xEF\xBB\xBFMy votes\r\n\r\nWinner;Left;Right\r\nleft;x;y, \"z\"\r\n;;\r\nLEFT;x;y, "
           "\"z\"\r\nTie;x;y, \"z\"",
           "Model A\tModel B\twinner\tcount\nx\ty, \"z\"\tmodel_a\t2\nx\ty, \"z\"\ttie\t1\n",
       }) {
    EXPECT_EQ(Must(ParseVotes(file)), expected) << file;
  }
  EXPECT_EQ(Must(ParseVotes("model_a,model_b,winner\nx,y,tie (bothbad)"))[0].both_bad, 1);
}

TEST(VoteFile, SpellingsOfOneNameOrNumberCountAlike) {
  EXPECT_THAT(Must(ParseVotes("left,right,winner,count\n\u00E9,y,left,2.0\ne\u0301,y,left,1e1")),
              testing::ElementsAre(PairTally{"\u00E9", "y", 12}));
}

TEST(VoteFile, ADoubtIsAnErrorThatNamesTheLine) {
  const std::string start = "model_a,model_b,winner,count\nx,y,tie,1\n";
  EXPECT_TRUE(
      Fails(ParseVotes(start + "x,y,maybe,1"), Code::kInvalid, "Line 3 has the winner 'maybe'"));
  EXPECT_TRUE(Fails(ParseVotes(start + "x,,tie,1"), Code::kInvalid, "Line 3 lacks"));
  EXPECT_TRUE(Fails(ParseVotes(start + "x,y,tie,-1"), Code::kInvalid, "Line 3 has a count"));
  EXPECT_TRUE(Fails(ParseVotes(start + "\"x,y,tie,1\n\n"), Code::kInvalid, "Line 3 opens a quote"));
  EXPECT_TRUE(Fails(ParseVotes(start + "X,y,tie,1"), Code::kInvalid, "Line 3 has 'X' where"));
  EXPECT_TRUE(Fails(ParseVotes(start + "x,y,tie,2.000"), Code::kInvalid, "Line 3 has a count"));
  EXPECT_TRUE(Fails(ParseVotes("x,y,tie"), Code::kInvalid, "no header"));
}

}  // namespace
}  // namespace joust
