#include "control/service/webhook_job.h"

#include <nlohmann/json.hpp>

#include "net/server.h"
#include "support/submissions.h"

namespace joust::control {
namespace {

// The example that the libraries of Standard Webhooks are tested with.
TEST(SignWebhook, AgreesWithTheSpecificationsLibraries) {
  EXPECT_EQ(SignWebhook("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "msg_p5jXN8AQM9LWM0D4loKWxJek",
                        1614265330, R"({"test": 2432232314})"),
            "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
}

using WebhookJob = SubmissionsTest;

TEST_F(WebhookJob, WaitsLongerAfterEachFailureAndGivesUpAfterAboutTwoDays) {
  const auto refuser = Must(net::Server::Start(
      {"127.0.0.1"}, {}, [](const Error&, const net::Request&) { return net::Response{500}; }));
  WebhookStore& webhooks = store->webhooks();
  Must(webhooks.Add({"hook", Now(), refuser->url(), NewWebhookSecret()}));
  const std::string id = Must(webhooks.AnnounceTo("hook", WebhookEvent::kTest, {}));
  const Job job = NextJob(JobKind::kWebhook);

  Seconds last{0};
  Seconds total{0};
  for (Result<> sent = DeliverWebhook(webhooks, job, {}); !sent;
       sent = DeliverWebhook(webhooks, job, {})) {
    const Seconds pause = Must(sent.error().retry_after);
    ASSERT_GT(pause, std::exchange(last, pause));
    total += pause;
  }
  EXPECT_NEAR(total / std::chrono::days(1), 2, 0.25);
  EXPECT_EQ(Must(webhooks.GetDelivery(id)).state, DeliveryState::kAbandoned);
  Must(webhooks.Remove("hook"));
  EXPECT_TRUE(DeliverWebhook(webhooks, job, {}));
}

}  // namespace
}  // namespace joust::control
