#include "base/json.h"

#include <nlohmann/json.hpp>

#include "support/testing.h"

namespace joust {
namespace {

TEST(Json, SaysWhereTextGoesWrong) {
  EXPECT_TRUE(Fails(ParseJson("{\n\"a\": }", "The body"), Code::kInvalid, "line 2"));
  EXPECT_TRUE(Fails(ParseJson("1e999", "The body"), Code::kInvalid, "The body is not valid JSON"));
}

TEST(Json, LimitsNestingButNotBracketsInText) {
  EXPECT_TRUE(Fails(ParseJson(std::string(100'000, '['), "It"), Code::kInvalid, "nests deeper"));
  const auto nested = [](size_t levels) {
    return std::string(levels, '[') + std::string(levels, ']');
  };
  EXPECT_TRUE(ParseJson(nested(64), "It"));
  EXPECT_TRUE(Fails(ParseJson(nested(100'000), "It"), Code::kUnsupported, "nests deeper"));
  EXPECT_TRUE(ParseJson(R"(["\")" + std::string(100, '[') + "\"]", "It"));
}

TEST(Json, DumpsCutUtf8) { EXPECT_EQ(DumpJson(Json("a\xF0\x9F")), "\"a\uFFFD\""); }

TEST(Json, CountsAreWholeAndNotNegative) {
  EXPECT_EQ(AsCount(Json(7)), 7);
  for (const Json& value : {Json(-1), Json(1.5), Json("7"), Json(UINT64_MAX)})
    EXPECT_FALSE(AsCount(value));
}

TEST(Json, ShortTextsReadAsNlohmannReadsThem) {
  for (const char* text :
       {R"({"a": 1, "a": 2, "b": [true, null, "\u00e9\ud83d\ude00\u0000"]})",
        "[0.1, 1e-320, 2.5E3, -0.0, 1.7976931348623157e308]",
        "[-1, 0, 18446744073709551615, 18446744073709551616, -9223372036854775809]",
        "\xEF\xBB\xBF{}"}) {
    EXPECT_EQ(DumpJson(Must(ParseJson(text, "It"))), Json::parse(text).dump()) << text;
  }
  EXPECT_TRUE(Must(ParseJson("7", "It")).is_number_unsigned());
  for (const char* text : {"[1e999]", R"("\ud83d")", "\"\xFF\"", "[1,]", "{} x", ""}) {
    EXPECT_TRUE(Fails(ParseJson(text, "It"), Code::kInvalid, "not valid JSON")) << text;
  }
}

TEST(Json, ValuesAreCountedBeforeAnyIsBuilt) {
  const std::string seven = R"({"a": [{}, [ ], "x,\"[,\\"], "b": {"c": 1}})";
  EXPECT_TRUE(ParseJson(seven, "It", 7));
  EXPECT_TRUE(Fails(ParseJson(seven, "It", 6), Code::kUnsupported, "has 7 JSON values"));
}

}  // namespace
}  // namespace joust
