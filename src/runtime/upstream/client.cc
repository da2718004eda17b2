#include "runtime/upstream/client.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>
#include <ranges>

#include "base/text.h"
#include "net/retry_after.h"
#include "runtime/upstream/choices.h"
#include "runtime/upstream/complaint.h"
#include "wire/events.h"

namespace joust::runtime::upstream {
namespace {

// Servers count a call's seed up for its further candidates, so neighbours must lie far apart.
// Some take no more than 31 bits.
uint32_t SeedOf(uint64_t seed, size_t candidate) {
  std::seed_seq mixer{seed & UINT32_MAX, seed >> 32, uint64_t{candidate}};
  return static_cast<uint32_t>(std::mt19937(mixer)() >> 2);
}

Error OfUpstream(Code code) { return {.code = code, .origin = Origin::kUpstream}; }

}  // namespace

// One call of Generate().
struct Client::Order {
  std::string_view route;
  const Json& body;
  const GenerationRequest& request;
  const Extras& extras;
  Choices choices{request, extras.reasoning_tokens, extras.tokenizer};
  std::atomic<size_t> input_tokens = 0;  // As the server counts them, if it says.
  std::atomic<bool> failed = false;

  bool IsCancelled() const { return failed || (request.cancelled && request.cancelled()); }

  void Add(const Json& event, size_t first, size_t count) {
    if (const auto tokens = AsCount(Member(Member(event, "usage"), "prompt_tokens"))) {
      input_tokens = *tokens;
    }
    for (const Json& choice : Member(event, "choices")) {
      const size_t index = AsCount(Member(choice, "index")).value_or(0);
      if (choice.is_object() && index < count) choices.Add(first + index, choice);
    }
  }
};

Result<Json> Client::Call(std::string_view route, const Json& body, Seconds timeout,
                          const net::Cancelled& cancelled) const {
  net::Call call{.timeout = timeout, .cancelled = cancelled};
  if (!body.is_null()) call.json = DumpJson(body);
  if (Result<Json> answer = ParseJson(JOUST_TRY(Send(route, std::move(call))), "")) return answer;
  return Fail(OfUpstream(Code::kNotFound),
              "The upstream server's answer to {} is not JSON. Check that its URL is that of the "
              "API, which often ends in /v1.",
              route);
}

Result<> Client::Post(std::string_view route, const Json& body, Seconds timeout) const {
  JOUST_TRY(Send(route, {.json = DumpJson(body), .timeout = timeout}));
  return {};
}

Result<Client::Drafts> Client::Generate(std::string_view route, const Json& body,
                                        const GenerationRequest& request, const Extras& extras) {
  std::unique_lock lock(usage_mutex_);
  if (usage_.running >= Scheduler::kMaxWaiting) {
    return Fail(Code::kBusy, "The model has too many requests waiting. Try again in a moment.");
  }
  ++usage_.running;
  lock.unlock();
  Order order{route, body, request, extras};
  Result<> outcome = Fill(order);
  Generation drafts{.input_tokens = order.input_tokens, .candidates = order.choices.Results()};
  lock.lock();
  --usage_.running;
  usage_.input_tokens += std::max(drafts.input_tokens, request.prompt.size());
  for (const Generated& candidate : drafts.candidates) usage_.output_tokens += candidate.tokens;
  if (outcome) return Drafts{std::move(drafts), order.choices.SawReasoning()};
  // Our caller's own key and model are in order.
  Code& code = outcome.error().code;
  if (code == Code::kForbidden || code == Code::kNotFound) code = Code::kUnavailable;
  return std::unexpected(outcome.error());
}

Result<> Client::Fill(Order& order) {
  const size_t count = order.request.candidates;
  if (count == 1) return Ask(order, 0, 1);
  if (count < too_many_) {
    Result<> together = Ask(order, 0, count);
    if (!together && together.error().code != Code::kInvalid) return together;
  }
  std::vector<size_t> missing;
  for (size_t i = 0; i < count; ++i) {
    if (!order.choices.HasBegun(i)) missing.push_back(i);
  }
  JOUST_TRY(AskSingly(order, missing));
  // vLLM refuses several candidates only when they are greedy, which says nothing of other calls.
  const bool greedy = order.request.sampling.temperature == 0;
  if (!missing.empty() && !greedy && count < too_many_) too_many_ = count;
  return {};
}

// The first failure ends the other calls.
Result<> Client::AskSingly(Order& order, std::span<const size_t> candidates) const {
  constexpr size_t kCallsAtOnce = 8;
  std::atomic<size_t> next = 0;
  Result<> outcome;
  const auto work = [&] {
    for (size_t i = next++; i < candidates.size() && !order.failed; i = next++) {
      const Result<> asked = Ask(order, candidates[i], 1);
      if (!asked && !order.failed.exchange(true)) outcome = asked;
    }
  };
  std::vector<std::jthread> callers(std::min(candidates.size(), kCallsAtOnce));
  for (std::jthread& caller : callers) caller = std::jthread(work);
  callers.clear();
  return outcome;
}

// It may succeed without candidates but the first, as some servers ignore `n`.
Result<> Client::Ask(Order& order, size_t first, size_t count) const {
  constexpr Seconds kSilence{600};  // A busy server sends nothing while the request waits.
  constexpr size_t kMaxEventBytes = size_t{4} << 20;
  Json body = order.body;
  body["stream"] = true;
  if (order.extras.seed) body["seed"] = SeedOf(order.request.seed, first);
  if (count > 1) body["n"] = count;

  const auto candidates = std::views::iota(first, first + count);
  const auto all_ended = [&] {
    return std::ranges::all_of(candidates, std::bind_front(&Choices::HasEnded, &order.choices));
  };
  wire::EventReader reader;
  size_t unread = 0;
  bool closed = false;
  const auto read = [&](int /*status*/, std::string_view bytes) -> Result<> {
    unread += bytes.size();
    for (const std::string& data : reader.Read(bytes)) {
      unread = 0;
      closed |= data == wire::kLastEvent;
      const Json event = ParseJson(data, "").value_or(Json());
      if (!Member(event, "error").is_null()) {
        return Fail(OfUpstream(Code::kUnavailable),
                    "The upstream server failed{}. Try again in a moment.", Complaint(data));
      }
      order.Add(event, first, count);
    }
    if (!closed && !all_ended() && unread <= kMaxEventBytes) return {};
    return Fail(Code::kCancelled, "There is no more to read.");
  };
  const Result<std::string> sent =
      Send(order.route, {.json = DumpJson(body),
                         .stall = kSilence,
                         .cancelled = std::bind_front(&Order::IsCancelled, &order),
                         .sink = read});
  if (all_ended()) return {};
  if (!sent && !closed && unread <= kMaxEventBytes) return std::unexpected(sent.error());
  for (const size_t i : candidates) {
    const bool begun = order.choices.HasBegun(i);
    if (begun && closed) order.choices.End(i);
    if (order.choices.HasEnded(i) || (!begun && i != first)) continue;
    return Fail(OfUpstream(Code::kUnavailable),
                "The upstream server's stream {}. Try again, or check that the server can stream.",
                begun ? "broke off" : "held no reply");
  }
  return {};
}

Result<std::string> Client::Send(std::string_view route, net::Call call) const {
  JOUST_TRY(CheckNotPaused());
  call.url = upstream_.url + std::string(route);
  call.bearer = upstream_.key;
  call.follow_redirects = false;  // People's chats go only where the admin has said.
  Result<> sunk;
  if (call.sink) {
    call.sink = [&sunk, sink = std::move(call.sink)](int status, std::string_view bytes) {
      return sunk = sink(status, bytes);
    };
  }
  Result<net::Response> response = net::Send(call);
  JOUST_TRY(sunk);
  if (!response) {
    const Code code = response.error().code;
    if (code == Code::kCancelled) return Fail(code, "The request was cancelled.");
    return Fail(OfUpstream(code), "The upstream server did not answer ({}). Check that it runs.",
                response.error().message);
  }
  if (response->ok()) return std::move(response->body);

  Error refusal = RefusalOf(*response);
  if (refusal.retry_after) {
    const std::scoped_lock lock(pause_mutex_);
    pause_ = refusal;
    since_pause_ = {};
  }
  return std::unexpected(std::move(refusal));
}

Error Client::RefusalOf(const net::Response& response) const {
  const int status = response.status;
  if (status == 401 || status == 403) {  // Its own words may hold a part of the key.
    return Fail(OfUpstream(Code::kForbidden),
                "The upstream server refused {} (HTTP {}). Give it a valid one.",
                upstream_.key.empty() ? "a call without a key" : "the key", status)
        .error();
  }
  Error error = OfUpstream(status == 429 ? Code::kBusy : Code::kUnavailable);
  std::string remedy = "Try again in a moment.";
  if (status / 100 == 3 || status == 404 || status == 405) {
    error.code = Code::kNotFound;
    remedy = "Check its URL and the model's name.";
  } else if (status == 400 || status == 413 || status == 422) {
    error.code = Code::kInvalid;
    remedy = "Change the request or the settings.";
  } else if (const std::optional<Seconds> wait = net::RetryAfter(response.headers)) {
    error.retry_after = wait;
    remedy = fmt::format("It asked for a pause of {:.0f} s.", std::ceil(wait->count()));
  }
  error.message = fmt::format("The upstream server answered HTTP {}{}. {}", status,
                              Complaint(response.body), remedy);
  return error;
}

// ": " and the server's own words, if it gave any.
std::string Client::Complaint(std::string_view body) const {
  std::string words = ComplaintIn(body);
  if (!upstream_.key.empty()) words = ReplaceAll(words, upstream_.key, "[key]");
  return words.empty() ? "" : ": " + Excerpt(TrimEnd(words, "."), 300);
}

Result<> Client::CheckNotPaused() const {
  constexpr Seconds kLongestPause{300};  // A quota may be raised long before it is renewed.
  const std::scoped_lock lock(pause_mutex_);
  const Seconds asked = pause_.retry_after.value_or(Seconds(0));
  const Seconds elapsed = since_pause_.Elapsed();
  if (elapsed >= std::min(asked, kLongestPause)) return {};
  Error refusal = pause_;
  refusal.retry_after = asked - elapsed;
  return std::unexpected(std::move(refusal));
}

Result<> Client::CheckReady(Seconds trust) {
  const std::scoped_lock lock(probe_mutex_);
  if (since_probe_ && since_probe_->Elapsed() < (probed_ ? trust : Seconds(1))) return probed_;
  // A server that lacks the list, keeps it from our key or is busy is still there.
  const Error error = Call("/models", nullptr, Seconds(3)).error_or(Error());
  probed_ = {};
  if (error.code == Code::kUnavailable || error.code == Code::kTimeout) {
    probed_ = Fail(OfUpstream(Code::kUnavailable), "{}", error.message);
  }
  since_probe_.emplace();
  return probed_;
}

Scheduler::Usage Client::usage() const {
  const std::scoped_lock lock(usage_mutex_);
  return usage_;
}

}  // namespace joust::runtime::upstream
