// Against mocks on loopback, which answer in the forms of AWS's references for STS and for
// container credentials.
#include "storage/s3/role.h"

#include <atomic>

#include "base/time_range.h"
#include "net/form.h"
#include "net/server.h"
#include "support/testing.h"

namespace joust::storage::s3 {
namespace {

class RoleTest : public testing::Test {
 protected:
  RoleTest() { Must(WriteFile(token_file_, "first token\n")); }

  Environment Env() const { return EnvironmentOf(variables_); }

  void UseWebIdentity() {
    variables_ = {{"AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/joust"},
                  {"AWS_WEB_IDENTITY_TOKEN_FILE", token_file_},
                  {"AWS_ENDPOINT_URL_STS", mock_->url()}};
  }

  net::Response Sts(const net::Request& request) {
    ++calls_;
    const net::Form form = net::ParseForm(request.body);
    EXPECT_EQ(net::FieldOf(form, "Action"), "AssumeRoleWithWebIdentity");
    EXPECT_EQ(net::FieldOf(form, "RoleArn"), "arn:aws:iam::123456789012:role/joust");
    if (status_ != 200)
      return {
          status_, {}, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>"};
    return {
        .body = fmt::format(
            "<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>"
            "<SessionToken>for {}</SessionToken><SecretAccessKey>secret</SecretAccessKey>"
            "<Expiration>2030-01-01T0{}:00:00Z</Expiration><AccessKeyId>ASIA</AccessKeyId>"
            "</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>",
            net::FieldOf(form, "WebIdentityToken"), calls_.load())};
  }

  static net::Response Agent(const net::Request& request) {
    if (net::HeaderOf(request.headers, "authorization") != "first token") return {.status = 401};
    return {
        .body =
            R"({"AccessKeyId": "ASIA", "SecretAccessKey": "secret", "Token": "pod", "Expiration": "2130-01-01T00:00:00Z"})"};
  }

  TempFolder folder_;
  Path token_file_ = folder_ / "token";
  std::map<std::string, std::string> variables_;
  std::atomic<int> calls_ = 0;
  std::atomic<int> status_ = 200;
  std::unique_ptr<net::Server> mock_ = Must(net::Server::Start(
      {"127.0.0.1", 0},
      {{"POST", "/", std::bind_front(&RoleTest::Sts, this)}, {"GET", "/v1/credentials", Agent}},
      [](const Error&, const net::Request&) { return net::Response(); }));
};

TEST_F(RoleTest, RenewsItsKeysWithTheNewestTokenShortlyBeforeTheyExpire) {
  UseWebIdentity();
  Time now = Must(ParseIsoTime("2030-01-01T00:00:00Z"));
  const auto keys = RoleCredentials({}, Env(), [&] { return now; });
  EXPECT_EQ(Must(keys()), (Credentials{"ASIA", "secret", "for first token"}));
  Must(WriteFile(token_file_, "second token"));
  now += std::chrono::minutes(54);
  EXPECT_EQ(Must(keys()).session_token, "for first token");
  now += std::chrono::minutes(2);
  EXPECT_EQ(Must(keys()).session_token, "for second token");
  EXPECT_EQ(calls_, 2);
}

TEST_F(RoleTest, OldKeysOutlastAnOutageUntilTheyExpire) {
  UseWebIdentity();
  Time now = Must(ParseIsoTime("2030-01-01T00:58:00Z"));
  const auto keys = RoleCredentials({}, Env(), [&] { return now; });
  Must(keys());
  status_ = 503;
  now += std::chrono::minutes(1);
  EXPECT_EQ(Must(keys()).access_key, "ASIA");
  now += std::chrono::minutes(1);
  EXPECT_TRUE(Fails(keys(), Code::kUnavailable, "STS gave no keys"));
  status_ = 403;
  EXPECT_TRUE(Fails(keys(), Code::kForbidden, "AccessDenied"));
}

TEST_F(RoleTest, APodIdentityServesAndItsKeysAreNotPassedOn) {
  variables_ = {{"AWS_CONTAINER_CREDENTIALS_FULL_URI", mock_->url() + "/v1/credentials"},
                {"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", token_file_}};
  const Config config = Must(Configure({.url = "s3://bucket"}, Env()));
  EXPECT_EQ(Must(config.credentials()), (Credentials{"ASIA", "secret", "pod"}));
  EXPECT_FALSE(Must(VariablesOf(config)).contains("AWS_SECRET_ACCESS_KEY"));
}

TEST_F(RoleTest, GivenKeysWinOverARole) {
  UseWebIdentity();
  const Config config =
      Must(Configure({.url = "s3://bucket", .access_key = "own", .secret_key = "s"}, Env()));
  EXPECT_EQ(Must(config.credentials()).access_key, "own");
  EXPECT_EQ(calls_, 0);
}

}  // namespace
}  // namespace joust::storage::s3
