// The messages of `stint ctl`, and what a host does for them. No socket is opened.
//
// The input is a byte for the host's state, and a piece for each request: a framed message, or
// else words with a space between them.

#include <stint/metrics.h>
#include <stint/profiler.h>
#include <stint/record_event.h>

#include <algorithm>
#include <filesystem>

#include "base/text/text.h"
#include "fuzz/live.h"
#include "fuzz/target.h"
#include "profiler/control/control_commands.h"
#include "profiler/control/operations.h"

namespace stint::fuzz {
namespace {

constexpr size_t kMaxMessageBytes = size_t{64} << 10;
constexpr int kMaxRequests = 6;

std::optional<control::Message> RequestOf(std::string_view piece) {
  std::optional<control::Message> request;
  if (!Attempt([&] { request = control::Decode(piece, kMaxMessageBytes); })) {
    --refused_inputs;  // It goes on as plain words.
    request.emplace();
    while (!piece.empty()) request->emplace_back(TakePiece(piece, " "));
  }
  if (!request) return std::nullopt;
  Require(!request->empty(), "a decoded message has a word");
  const std::string bytes = control::Encode(*request);
  Require(control::Decode(bytes, bytes.size()) == request, "a message survives its framing");
  Require(!control::Decode(bytes.substr(0, bytes.size() - 1), bytes.size()),
          "a part is no message");
  return request;
}

// An operator may write anywhere and ask for gigabytes. A fuzzer may not.
bool IsTooMuchToAsk(const std::string& word) {
  constexpr std::string_view kBudget = "memory_mb=";
  Options options;
  if (StartsWith(word, kBudget)) {
    FindOption("stint_memory_mb")->parse(word.substr(kBudget.size()), options);
  }
  return options.memory_mb > 4 || word.find('/') != std::string::npos ||
         word.find("..") != std::string::npos;
}

void RequireReply(const control::Message& reply) {
  Require(reply.size() == 2 && (reply[0] == control::kDone || reply[0] == control::kRefused),
          "a reply is done or refused, and a text");
  Require(reply[0] == control::kDone || !reply[1].empty(), "a refusal says why");
}

void DoHostsWork() {
  STINT_SCOPE("step", TracerEventType::ProfileStep);
  STINT_SCOPE("request");
  Counter("hits").AddValue(1);
  Metric("size").AddSample(2.5);
}

void ResetHost() {
  Stop();
  Options options;
  options.memory_mb = 1;
  Reconfigure(WithDefaults(options), /*starts=*/false);
}

void RunControl(std::string_view input) {
  namespace fs = std::filesystem;
  const fs::path folder_before = fs::current_path();
  fs::current_path(ScratchFolder());
  ResetHost();
  if (const auto mode = static_cast<Mode>(TakeByte(input) % 4); mode != Mode::kOff) {
    StartSmall(mode);
  }

  std::vector<ControlOutcome> waiting;
  for (int count = 0; count < kMaxRequests && !input.empty(); ++count) {
    const std::optional<control::Message> request = RequestOf(TakePiece(input));
    if (!request || std::any_of(request->begin(), request->end(), IsTooMuchToAsk)) continue;
    ControlOutcome outcome = RunControlCommand(*request);
    RequireReply(outcome.reply);
    if (outcome.reply[0] == control::kRefused) ++refused_inputs;
    Require(outcome.wait_ns >= 0, "a wait is not negative");
    if (outcome.finish) waiting.push_back(std::move(outcome));
    DoHostsWork();
  }
  for (const ControlOutcome& outcome : waiting) RequireReply(outcome.finish());

  Stop();
  fs::current_path(folder_before);
  for (const fs::directory_entry& entry : fs::directory_iterator(ScratchFolder())) {
    fs::remove(entry);
  }
}

std::vector<std::string> ControlSeeds() {
  const std::vector<std::vector<std::string>> dialogues = {
      {"status", "metrics", "recording statistics", "recording events", "stop"},
      {"start mode=ring ring_file=r%p.ring trigger=request:0ns", "dump a.json", "dump a.stint"},
      {"start output=a.stint rotate_mb=1", "set level=2 types=-Pass", "set mode=summary", "stop"},
      {"start", "capture 5s output=c.txt skip_steps=1", "status", "stop"},
      {"capture 1.5ms op_info=on", "recording only-events"},
      {control::Encode({"set", "mode=trace"}), control::Encode({"dump", "a b.txt"})}};
  std::vector<std::string> seeds;
  for (const std::vector<std::string>& requests : dialogues) {
    for (const Mode mode : {Mode::kOff, Mode::kRing}) {
      std::string& seed = seeds.emplace_back(1, static_cast<char>(mode));
      for (const std::string& request : requests) AddPiece(seed, request);
    }
  }
  for (const OptionSpec& spec : AllOptions()) {
    std::string_view name = spec.flag;
    TakePiece(name, "_");
    seeds.push_back('\0' + ("start " + std::string(name) + '=' + spec.default_text));
  }
  return seeds;
}

}  // namespace

const Target kControlTarget = {"control", &RunControl, &ControlSeeds, &PlantDecimal};

}  // namespace stint::fuzz
