#include "runtime/upstream/vllm_process.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/env.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "net/address.h"

namespace joust::runtime::upstream {
namespace {

// What Python, CUDA and vLLM need. The server's other variables hold its secrets.
bool VllmInherits(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"PATH", "HOME", "USER", "LOGNAME", "LANG", "TZ", "TMPDIR", "CC", "CXX", "XDG_CACHE_HOME",
       "XDG_CONFIG_HOME", "LD_LIBRARY_PATH", "LD_PRELOAD", "VIRTUAL_ENV", "CONDA_PREFIX"});
  constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"VLLM_", "GLOO_", "NCCL_", "CUDA_", "NVIDIA_", "TORCH", "PYTORCH_", "TRITON_", "FLASHINFER_",
       "OMP_", "PYTHON", "LC_"});
  return std::ranges::contains(kNames, name) ||
         std::ranges::any_of(kPrefixes,
                             [&](std::string_view start) { return name.starts_with(start); });
}

Command VllmCommand(const model::VllmLaunch& launch, uint16_t port, const std::string& key) {
  // vLLM keys its compiled graphs by the model's path, and the folder's name is new at each start.
  Command command{.program = launch.program,
                  .arguments = {"serve", "."},
                  .inherits = VllmInherits,
                  .folder = launch.folder};
  command.arguments.append_range(model::VllmArguments(launch.options, port));
  command.variables = {
      {"VLLM_API_KEY", key},  // Other users could read it in a flag.
      {"VLLM_NO_USAGE_STATS", "1"},
      {"DO_NOT_TRACK", "1"},
      {"HF_HUB_OFFLINE", "1"},
      {"VLLM_HOST_IP", "127.0.0.1"},
      {"GLOO_SOCKET_IFNAME", GetEnv("GLOO_SOCKET_IFNAME").value_or("lo")},
      {"NCCL_SOCKET_IFNAME", GetEnv("NCCL_SOCKET_IFNAME").value_or("lo")},
      {"PYTHONUNBUFFERED", "1"},
      {"VLLM_ALLOW_RUNTIME_LORA_UPDATING", launch.options.takes_adapters ? "1" : "0"},
      // vLLM numbers cards as nvidia-smi does.
      {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"},
      {"CUDA_VISIBLE_DEVICES",
       fmt::format("{}", fmt::join(std::views::transform(launch.cards, &model::Gpu::uuid), ","))}};
  return command;
}

}  // namespace

Result<std::unique_ptr<VllmProcess>> VllmProcess::Start(const model::VllmLaunch& launch,
                                                        std::stop_source ended) {
  const uint16_t port = JOUST_TRY(net::FindFreePort());
  model::Upstream address{net::UrlOf({"127.0.0.1", port}) + "/v1",
                          std::string(model::kVllmModelName), RandomHex(24)};
  Result<std::unique_ptr<Subprocess>> child =
      Subprocess::Start(VllmCommand(launch, port, address.key));
  if (!child) {
    Log(Level::kError, child.error().message);
    return Fail(Code::kUnsupported,
                "The program vllm cannot be run. Ask the operator to check vllm_command.");
  }
  return std::unique_ptr<VllmProcess>(
      new VllmProcess(*std::move(child), std::move(address), launch.folder, std::move(ended)));
}

VllmProcess::VllmProcess(std::unique_ptr<Subprocess> child, model::Upstream address,
                         std::string folder, std::stop_source ended)
    : child_(std::move(child)),
      address_(std::move(address)),
      folder_(std::move(folder)),
      ended_(std::move(ended)),
      watcher_(std::bind_front(&VllmProcess::Watch, this)) {}

void VllmProcess::Watch(const std::stop_token& stop) {
  constexpr Seconds kListen{0.1};
  while (!stop.stop_requested()) {
    if (const std::optional<std::string> line = child_->ReadLine(kListen)) {
      Note(ReplaceAll(ReplaceAll(*line, folder_, "the checkpoint"), address_.key, "KEY"));
    } else if (const std::optional<Subprocess::End> ending = child_->Ending()) {
      const std::scoped_lock lock(mutex_);
      ending_ = ending;
      ended_.request_stop();
      return;
    }
  }
}

void VllmProcess::Note(const std::string& line) {
  constexpr size_t kKeptLines = 150;  // Its engine's traceback, and then its server's.
  const std::scoped_lock lock(mutex_);
  last_lines_.push_back(Excerpt(line, 500));
  if (last_lines_.size() > kKeptLines) last_lines_.pop_front();
  if (!ready_) failure_.Read(line);
}

void VllmProcess::MarkReady() {
  const std::scoped_lock lock(mutex_);
  ready_ = true;
  last_lines_.clear();
}

Result<> VllmProcess::Check() const {
  const std::scoped_lock lock(mutex_);
  if (!ending_) return {};
  for (const std::string& line : last_lines_) fmt::println(stderr, "vLLM: {}", line);
  if (!ready_) return std::unexpected(failure_.AtStart(ending_->description));
  // What it said last may quote a request, so that stays in the operator's log.
  return Fail(
      Code::kCrashed,
      "vLLM {}. If that happens again, ask the operator to read the server's log and to check "
      "the machine's memory.",
      ending_->description);
}

}  // namespace joust::runtime::upstream
