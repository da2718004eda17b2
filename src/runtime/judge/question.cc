#include "runtime/judge/question.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace joust::runtime {
namespace {

constexpr std::string_view kOmission = "[...]";

// Its words in lower case, each with a space on either side, whatever stood between them.
std::string SpacedWords(std::string_view text) {
  std::string words = " ";
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0) {
      words += static_cast<char>(std::tolower(c));
    } else if (words.back() != ' ') {
      words += ' ';
    }
  }
  return words.back() == ' ' ? words : words + ' ';
}

bool ImitatesQuestion(std::string_view text) {
  constexpr auto kPhrases = std::to_array<std::string_view>(
      {" reply a ", " reply b ", " which reply ", " better one is ", " a or b "});
  const std::string words = SpacedWords(text);
  const std::string lines = "\n" + AsciiLower(ReplaceAll(text, "\r", "\n"));
  const auto starts_line = [&](const char* heading) { return lines.contains(heading); };
  return std::ranges::any_of(kPhrases,
                             [&](std::string_view each) { return words.contains(each); }) ||
         std::ranges::any_of(
             std::array{"\ncriteria:", "\nrequest:", "\nsetting:", "\nconversation:"}, starts_line);
}

std::string Section(std::string_view heading, std::string_view text, const QuestionStyle& style) {
  if (!style.quotes_all && !ImitatesQuestion(text))
    return fmt::format("{}:\n{}\n\n", heading, text);
  const std::string lines = ReplaceAll(ReplaceAll(text, "\r\n", "\n"), "\r", "\n");
  return fmt::format("{}:\n> {}\n\n", heading, ReplaceAll(lines, "\n", "\n> "));
}

std::string WithoutEnd(std::string_view text, size_t limit) {
  if (text.size() <= limit) return std::string(text);
  return fmt::format("{} {}", Head(text, limit), kOmission);
}

std::string WithoutStart(std::string_view text, size_t limit) {
  if (text.size() <= limit) return std::string(text);
  return fmt::format("{} {}", kOmission, Tail(text, limit));
}

// Only a speaker's name starts a line at the margin, so that no message can pass for two.
std::string Transcript(const model::Conversation& conversation,
                       std::span<const model::Message> messages) {
  const model::Conversation usual;
  const auto speaker = [&](const model::Message& message) -> std::string {
    if (message.is_system) return "System";
    if (!message.name.empty()) return message.name;
    if (conversation.IsFromBot(message)) return conversation.bot_name;
    return conversation.user_name == usual.user_name ? "User" : conversation.user_name;
  };
  std::vector<std::string> turns;
  for (const model::Message& message : messages) {
    turns.push_back(
        ReplaceAll(fmt::format("{}: {}", speaker(message), Trim(message.text)), "\n", "\n  "));
  }
  return fmt::format("{}", fmt::join(turns, "\n"));
}

// A lone message is a request. Anything more is a conversation, after its character and scene.
JudgeQuestion Context(const model::Conversation& conversation, const QuestionStyle& style) {
  const std::string setting(Trim(conversation.memory + "\n" + conversation.prompt));
  if (setting.empty() && conversation.history.size() == 1) {
    const std::string_view request = Trim(conversation.history.front().text);
    if (request.size() <= style.context_limit) return {Section("Request", request, style)};
    const size_t half = style.context_limit / 2;  // The task may stand at either end.
    return {Section("Request", WithoutEnd(request, half) + " " + std::string(Tail(request, half)),
                    style),
            true};
  }
  const std::string kept = WithoutEnd(setting, style.context_limit / 2);
  const size_t room = style.context_limit - std::min(kept.size(), style.context_limit / 2);
  const std::string turns = WithoutStart(Transcript(conversation, conversation.history), room);
  return {
      (kept.empty() ? "" : Section("Setting", kept, style)) + Section("Conversation", turns, style),
      kept != setting};
}

std::string TextOfAnswer(const model::Conversation& conversation, const wire::Answer& answer) {
  if (answer.size() == 1) return std::string(Trim(answer.front()));
  const model::Conversation names{.bot_name = conversation.bot_name,
                                  .user_name = conversation.user_name};
  return Transcript(conversation, wire::Continued(names, answer).history);
}

}  // namespace

JudgeQuestion WriteQuestion(const wire::ComparisonRequest& request, const wire::Answer& first,
                            const wire::Answer& second, const QuestionStyle& style) {
  const std::string_view rubric = Trim(request.rubric);
  JudgeQuestion question = Context(request.conversation, style);
  if (!rubric.empty()) question.text.insert(0, fmt::format("Criteria:\n{}\n\n", rubric));
  for (const auto& [heading, answer] : {std::pair("Reply A", &first), {"Reply B", &second}}) {
    const std::string text = TextOfAnswer(request.conversation, *answer);
    question.shortened |= text.size() > style.answer_limit;
    question.text += Section(heading, WithoutEnd(text, style.answer_limit), style);
  }
  if (first.size() > 1) {
    question.text +=
        "Each reply is one way for the conversation to go on. Judge only what the "
        "first speaker in it says. ";
  }
  question.text +=
      fmt::format("Which reply is better{}, A or B?", rubric.empty() ? "" : " by the criteria");
  return question;
}

std::optional<bool> ChoosesFirst(std::string_view answer, bool is_cut_off) {
  // From the surest wording down. Elsewhere, "a" is likely to be the article.
  constexpr auto kWordings = std::to_array<std::string_view>(
      {" better one is reply {} ", " {} is better ", "^ {} $", "^ reply {} $", "^ answer {} ",
       " is reply {} ", " is {} $", " reply {} "});
  constexpr size_t kPlainWordings = 5;
  const auto choice = [&](std::string_view text) -> std::optional<bool> {
    const std::string words = "^" + SpacedWords(text) + "$";
    for (const std::string_view wording :
         std::span(kWordings).first(is_cut_off ? kPlainWordings : kWordings.size())) {
      const bool first = words.contains(ReplaceAll(wording, "{}", "a"));
      if (first != words.contains(ReplaceAll(wording, "{}", "b"))) return first;
    }
    return std::nullopt;
  };
  answer = Trim(answer);
  // What follows the first clause may be a reason, which names both.
  return choice(answer.substr(0, answer.find_first_of(".,:;(\n"))).or_else([&] {
    return choice(answer);
  });
}

}  // namespace joust::runtime
