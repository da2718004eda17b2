#pragma once

#include <map>
#include <vector>

#include "base/result.h"
#include "control/experiment/experiment_report.h"
#include "control/experiment/metric_event.h"
#include "control/experiment/reply.h"

namespace joust::control {

// The part of the Store that holds the replies of chats, and the feedback on them.
class ReplyStore {
 public:
  virtual ~ReplyStore() = default;

  virtual Result<> Add(const Reply& reply) = 0;          // Without its feedback.
  virtual Result<Reply> Get(const std::string& id) = 0;  // Or kNotFound.
  // Returns all of the reply's feedback. Another owner's reply is kNotFound. A text is kept only if
  // the reply's texts are.
  virtual Result<Feedback> AddFeedback(const std::string& id, const std::string& owner,
                                       const Feedback& feedback) = 0;

  // A submission's latest replies that got a thumb or a text, newest first.
  virtual Result<std::vector<Reply>> Reviewed(const std::string& submission_id, size_t limit) = 0;
  virtual Result<std::map<std::string, Thumbs>> ThumbsBySubmission() = 0;
  virtual Result<std::vector<UserActivity>> ActivityIn(const std::string& experiment) = 0;

  // False if the event was known already. kNotFound unless its user has had a reply in the
  // experiment, and kUnsupported if its metric is one too many.
  virtual Result<bool> AddMetricEvent(const MetricEvent& event) = 0;
};

}  // namespace joust::control
