#include "app/worker_commands.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <iostream>
#include <iterator>

#include "app/signals.h"
#include "base/text.h"
#include "convert/convert.h"
#include "domain/record.h"
#include "engine/gguf_file.h"
#include "protocol/envelope.h"
#include "worker/routes.h"

namespace joust {
namespace {

Result<std::unique_ptr<hub::ModelFiles>> OpenSource(const WorkerOptions& options,
                                                    const Reporter& reporter) {
  const std::string& source = options.source;
  std::error_code absent;
  if (!options.supervised && std::filesystem::is_directory(source, absent)) {
    return hub::OpenFolder(source);
  }
  if (source.starts_with('/') || source.starts_with('.')) {
    return Fail(Code::kNotFound,
                "{} is not a folder. Give the one that holds config.json, or a repo as owner/name.",
                source);
  }
  return hub::OpenRepo(hub::ConfigFrom(GetEnv), JOUST_TRY(ParseModelRef(source)), reporter);
}

}  // namespace

void Emit(const JobEvent& event) { PrintLine(FormatJobEvent(event)); }

Reporter WorkerCommands::MakeReporter() {
  const auto log = [this](Level level, const std::string& text) {
    if (options_.supervised) {
      Emit(LogEntry{Now(), level, text});
    } else {
      display_.Show({});
      Log(level, text);
    }
  };
  const auto show = [this](const Progress& progress) {
    const bool small_step =
        progress.activity == shown_.activity && progress.done - shown_.done < progress.total / 10;
    if (small_step && since_shown_.Elapsed() < Seconds(0.25)) return;
    shown_ = progress;
    since_shown_ = {};
    if (options_.supervised) {
      Emit(progress);
    } else {
      display_.Show({progress});
    }
  };
  return {log, show};
}

Result<> WorkerCommands::Inspect() {
  const auto files = JOUST_TRY(OpenSource(options_, MakeReporter()));
  Emit(JOUST_TRY(convert::Inspect(*files)));
  return {};
}

Result<> WorkerCommands::Convert() {
  const std::optional<Profile> profile = kProfileNames.Find(options_.profile);
  if (!profile) {
    return Fail(Code::kInvalid, "There is no profile '{}'. Choose {}.", options_.profile,
                kProfileNames.Choices());
  }
  const Stopwatch stopwatch;
  const Reporter reporter = MakeReporter();
  const auto files = JOUST_TRY(OpenSource(options_, reporter));
  const ModelFacts facts = JOUST_TRY(convert::Convert(*files, options_.model, *profile, reporter));
  if (options_.supervised) return {};
  std::error_code unknown;
  display_.Note(fmt::format(
      "Wrote {} ({}) in {:.1f} s: a {} with {} parameters, at {}.", options_.model.string(),
      FormatBytes(file_size(options_.model, unknown)), stopwatch.Elapsed().count(),
      facts.architecture, ModelSize(facts.parameters), options_.profile));
  return {};
}

Result<> WorkerCommands::Tokenize() {
  const Tokenizer tokenizer = JOUST_TRY(GgufFile::Open(options_.model).and_then(Tokenizer::Load));
  if (isatty(STDIN_FILENO) != 0) display_.Note("Type the text, then press Ctrl-D.");
  const std::string text(std::istreambuf_iterator<char>(std::cin), {});
  PrintLine(fmt::format("{}", tokenizer.Encode({{.text = text, .from_template = true}})));
  return {};
}

Result<> WorkerCommands::Serve() {
  const http::Address address = JOUST_TRY(http::ParseAddress(options_.listen));
  const std::stop_token stop = StopOnSignal();
  const std::unique_ptr<Engine> engine = JOUST_TRY(
      Engine::Load({options_.model, options_.reward, options_.threads, options_.cache_mb << 20},
                   MakeReporter()));
  // The port opens only now, so that even a probe that merely connects tells the truth.
  const std::unique_ptr<http::Server> server =
      JOUST_TRY(http::Server::Start(address, WorkerRoutes(*engine, options_.token), ErrorResponse));
  if (options_.supervised) {
    Emit(Listening{server->url()});
  } else {
    Log(Level::kInfo, fmt::format("Listening on {}.", server->url()));
  }
  WaitFor(stop);
  return {};
}

}  // namespace joust
