// `joust-worker`: everything that reads a model's files, in a process of its own.
#include <CLI/CLI.hpp>
#include <csignal>

#include "app/worker_commands.h"
#include "base/env.h"
#include "base/subprocess.h"

namespace joust {
namespace {

using Chosen = Result<> (WorkerCommands::*)();

void Describe(CLI::App& app, WorkerOptions& options, Chosen& chosen) {
  const auto add = [&](const std::string& name, const std::string& help, Chosen command) {
    return app.add_subcommand(name, help)->callback([&chosen, command] { chosen = command; });
  };
  app.require_subcommand(1);
  app.option_defaults()->always_capture_default();
  app.add_flag("--supervised", options.supervised)->group("");

  add("inspect", "Print what a repo's small files say", &WorkerCommands::Inspect)
      ->add_option("REPO_OR_DIR", options.source)
      ->required();

  CLI::App* convert =
      add("convert", "Convert a Hub repo or a folder to GGUF", &WorkerCommands::Convert);
  convert->add_option("REPO_OR_DIR", options.source, "owner/name[@revision], or a folder")
      ->required();
  convert->add_option("OUT", options.model, "The GGUF file to write")->required();
  convert->add_option("--profile", options.profile, kProfileNames.Choices());

  add("tokenize", "Print the token ids of standard input, with no BOS", &WorkerCommands::Tokenize)
      ->add_option("MODEL", options.model, "A GGUF file")
      ->required();

  CLI::App* worker = add("worker", "Serve one model alone", &WorkerCommands::Serve);
  worker->add_option("MODEL", options.model, "A GGUF file")->required();
  worker->add_option("--reward", options.reward, "A reward model's GGUF file");
  worker->add_option("--listen", options.listen, "HOST:PORT");
  worker->add_option("--threads", options.threads)
      ->check(CLI::Range(1, 1024))
      ->envname("JOUST_THREADS");
  worker->add_option("--cache-mb", options.cache_mb, "The most memory for the attention cache")
      ->check(CLI::Range(1, 1 << 24))
      ->envname("JOUST_CACHE_MB");
  worker->add_option("--token", options.token, "Callers must send it")
      ->envname("JOUST_WORKER_TOKEN");
}

int Run(int argc, char** argv) {
  WorkerOptions options{.profile = std::string(kProfileNames[Profile::kQ8]),
                        .threads = UsableProcessors()};
  Chosen chosen = nullptr;
  CLI::App app("Converts and serves models for Joust.", "joust");
  Describe(app, options, chosen);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : TraitsOf(Code::kInvalid).exit_status;
  }
  if (options.supervised) ExitWithParent();
  const Result<> outcome = std::invoke(chosen, WorkerCommands(options));
  if (outcome || !options.supervised) return Conclude(outcome);
  Emit(outcome.error());
  return TraitsOf(outcome.error().code).exit_status;
}

}  // namespace
}  // namespace joust

int main(int argc, char** argv) try {
  // A write past a size limit should be an error to report, as one to a full disk is.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  return joust::Run(argc, argv);
} catch (const std::exception& error) {
  return joust::Conclude(std::unexpected(joust::Error{.message = error.what()}));
}
