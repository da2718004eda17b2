// The conversations and the replies in the files that a trial file names.
#pragma once

#include <functional>

#include "base/file.h"
#include "base/progress.h"
#include "control/trial/conversations.h"
#include "wire/chat_records.h"

namespace joust::front {

// A real log has some records that no model here can be given, such as a tool's call. They are left
// out with a warning, unless they are most of the file.
Result<> ReadLogLeniently(const records::Source& source,
                          const std::function<void(wire::FiledConversation)>& take);

// Adds those of a log, of a character card, or of each file in a folder. A conversation that ends
// with a reply is cut back to the user's last message. `columns` is a mapping for ReadRecords().
Result<> AddConversationsOf(const Path& path, const std::vector<std::string>& columns,
                            const Reporter& reporter, control::ConversationSample& sample);

// For each conversation, the reply that a log has to the same messages, or null.
Result<Json> FindRepliesIn(const Path& path, const std::vector<std::string>& columns,
                           const Reporter& reporter,
                           std::span<const control::TrialConversation> conversations);

}  // namespace joust::front
