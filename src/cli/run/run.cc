#include "cli/run/run.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <thread>

#include "analysis/summary/summary_builder.h"
#include "base/error.h"
#include "base/os/file.h"
#include "base/os/output_file.h"
#include "base/os/output_path.h"
#include "base/text/text.h"
#include "cli/commands/report_request.h"
#include "cli/input/input_file.h"
#include "cli/output/console.h"
#include "cli/run/child_process.h"
#include "cli/run/own_files.h"
#include "options/option_table.h"
#include "render/export.h"
#include "render/job/job_report.h"
#include "render/report.h"
#include "trace/file/generations.h"

// The command has one thread, so it may change its environment.
// NOLINTBEGIN(concurrency-mt-unsafe)

namespace stint {
namespace {

namespace fs = std::filesystem;

long LeadingNumber(const fs::path& path) {
  return std::strtol(path.filename().c_str(), nullptr, 10);
}

// An id below this command's own comes after all that are above it.
uint32_t PlaceInLine(const fs::path& recording) {
  return static_cast<uint32_t>(LeadingNumber(recording) - getpid());
}

// A process holds a lock on its file until it has finished it.
bool IsBeingWritten(const fs::path& recording) {
  try {
    return File(recording, O_RDONLY | O_NONBLOCK).IsLocked();
  } catch (const Failure&) {
    return false;  // It has just been given its final name.
  }
}

// Damage after the start costs only a part of a recording, and the report tells of that.
bool HasReadableStart(const fs::path& recording) {
  struct Started {};
  struct StartFinder final : Sink {
    void OnStart(const RecordingInfo& /*info*/) override { throw Started(); }
  } finder;
  try {
    InputFile(recording, InputFile::kQuiet).Replay(finder);
  } catch (const Started&) {
    return true;
  } catch (const Failure& failure) {
    Complain(fmt::format("warning: left out one recording: {}", failure.what()));
  }
  return false;
}

// Each process records to a file of its own here. It is beside the output, to save a copy.
class Workroom {
 public:
  explicit Workroom(const std::string& output) {
    const char* const temporary = std::getenv("TMPDIR");
    fs::path parent = temporary != nullptr && *temporary != '\0' ? temporary : "/tmp";
    parent = output.empty() ? fs::absolute(parent) : fs::absolute(output).parent_path();
    if (fs::is_directory(output))
      throw Failure(fmt::format("cannot write {}: it is a folder", output));
    std::string pattern = (parent / ".stint-run-XXXXXX").string();
    if (mkdtemp(pattern.data()) == nullptr) {
      throw Failure(fmt::format("cannot write in {}: {}", parent.string(), ErrnoText(errno)));
    }
    path_ = pattern;
  }
  ~Workroom() {
    std::error_code ignored;
    if (!path_.empty()) fs::remove_all(path_, ignored);
  }
  Workroom(const Workroom&) = delete;
  Workroom& operator=(const Workroom&) = delete;

  std::string Pattern() const { return EscapePattern(path_.string()) + "/%p.%r.stint"; }
  std::string Keep() { return std::exchange(path_, {}).string(); }

  // Gives processes that outlive the program, as multiprocessing's helpers do, a moment to finish.
  // The folder then gets another name, so that none can add or rename a file while it is read.
  void Close() {
    constexpr std::chrono::seconds kPatience{3};
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    while (std::any_of(fs::directory_iterator(path_), fs::directory_iterator(), IsBeingWritten)) {
      if (std::chrono::steady_clock::now() > deadline) {
        Complain("warning: a process outlives the program, and is left out from here on");
        break;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    const fs::path closed = path_.string() + "-closed";
    if (std::rename(path_.c_str(), closed.c_str()) == 0) path_ = closed;
  }

  // In the order that the processes began, which is that of their ids until those wrap. A killed
  // process leaves a partial file, and one that has called exec may have several.
  std::vector<fs::path> Recordings() const {
    std::vector<fs::path> paths;
    for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
      std::error_code error;
      if (entry.file_size(error) != 0 && HasReadableStart(entry)) paths.push_back(entry.path());
    }
    std::sort(paths.begin(), paths.end(), [](const fs::path& a, const fs::path& b) {
      return std::pair(PlaceInLine(a), a) < std::pair(PlaceInLine(b), b);
    });
    return paths;
  }

 private:
  fs::path path_;
};

// Checks the user's STINT_ variables here, since the program would only warn of a bad one.
Options ReadOptions(const std::string& output) {
  if (!output.empty() && !FormatOfPath(output)) {
    throw Failure(
        fmt::format("cannot write {}: its name must end in .json, .stint or .txt", output));
  }
  Options options;
  for (const OptionSpec& spec : AllOptions()) {
    const char* const value = std::getenv(spec.Variable().c_str());
    if (value != nullptr && *value != '\0' && !spec.parse(value, options)) {
      throw Failure(spec.Refusal(spec.Variable(), value));
    }
  }
  if (options.rotate_mb.value_or(0) != 0) Complain("warning: stint run ignores STINT_ROTATE_MB");
  if (!output.empty()) options.output = output;
  const std::optional<OutputFormat> format = FormatOfPath(options.output.value_or(""));
  if (!options.mode && ImpliedMode(options) == Mode::kRing) options.mode = Mode::kRing;
  if (!options.mode) {
    options.mode = !format || format == OutputFormat::kText ? Mode::kSummary : Mode::kTrace;
  }
  if (options.mode == Mode::kSummary && format == OutputFormat::kChromeJson) {
    throw Failure(
        "summary mode keeps no events for a Chrome trace: change STINT_MODE or the output");
  }
  return options;
}

void PrepareEnvironment(const Options& options, const Workroom& room) {
  setenv("STINT_OUTPUT", room.Pattern().c_str(), 1);
  unsetenv("STINT_ROTATE_MB");  // Each process must leave one whole file here.
  setenv("STINT_MODE", std::string(ModeName(*options.mode)).c_str(), 1);
  const std::string injection = FindOwnLibrary("libstint_inject.so");
  if (injection.empty()) {
    return Complain(
        "no NVTX ranges and no GPU data: this Stint was built without the CUDA Toolkit");
  }
  setenv("NVTX_INJECTION64_PATH", injection.c_str(), 1);
  setenv("CUDA_INJECTION64_PATH", injection.c_str(), 1);
  if (options.gpu) return;
  if (dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) == nullptr) {
    return Complain("no GPU data: there is no NVIDIA driver");
  }
  setenv("STINT_GPU", "true", 1);
}

std::string PidOf(const fs::path& recording) { return std::to_string(LeadingNumber(recording)); }

std::string RankOf(const fs::path& recording) {
  const std::string rest = recording.filename().string().substr(PidOf(recording).size() + 1);
  return rest.substr(0, rest.find('.'));
}

// The first recording takes the output's name, and the others add their process ids.
void Deliver(const std::vector<fs::path>& recordings, const std::string& pattern, bool is_job) {
  std::set<std::string> written;
  for (const fs::path& recording : recordings) {
    const std::string pid = PidOf(recording);
    const std::string wanted = ExpandPattern(pattern, pid, RankOf(recording), is_job);
    std::string path = FirstFreeName(
        wanted, pid, [&written](const std::string& name) { return written.insert(name).second; });
    std::error_code error;
    const bool may_move = FormatOfPath(path) == OutputFormat::kStint &&
                          fs::symlink_status(path, error).type() <= fs::file_type::regular;
    const Access access = NoMoreThan(wanted, NoMoreThan(path, NoMoreThan(recording)));
    RetireEarlierRun(ResolveOutput(path));
    if (may_move)
      fs::permissions(recording, ~static_cast<fs::perms>(access) & fs::perms::all,
                      fs::perm_options::remove, error);
    if (may_move) fs::rename(recording, path, error);
    if (!may_move || error) {
      path =
          ExportToFile(InputFile(recording, InputFile::kQuiet), path, kCommandSummaryBytes, access);
    }
    Complain("wrote " + path);
  }
}

void Conclude(Workroom& room, const std::string& output, ReportOptions options, Hooks hooks) {
  try {
    room.Close();
    const std::vector<fs::path> recordings = room.Recordings();
    const std::optional<JobSummary> job =
        CompareRanks({recordings.begin(), recordings.end()}, {}, Runs::kOne);
    SummaryBuilder builder(kCommandSummaryBytes);
    for (const fs::path& path : recordings) {
      if (!job) InputFile(path, InputFile::kQuiet).Replay(builder);
    }
    const Summary summary = builder.Take();
    if ((job ? job->total : summary).is_empty()) {
      return Complain(fmt::format(
          "nothing was recorded: the program used {}{}no NVTX range, no CUDA and no scope, or had "
          "recording off or an output of its own",
          hooks.torch ? "no PyTorch that Stint can follow, " : "",
          hooks.python ? "no Python that Stint can follow, " : ""));
    }
    const auto render = [&] {
      return job ? RenderJobReport(*job, options) : RenderReport(summary, options);
    };
    WriteToDescriptor(STDERR_FILENO, render());
    if (FormatOfPath(output) == OutputFormat::kText) {
      OutputFile file(ExpandPattern(output, PidOf(recordings[0]), RankOf(recordings[0])),
                      NoMoreThan(recordings[0]));
      options.width = 0;
      file.Write(render());
      RetireEarlierRun(file.path());
      file.Commit();
      Complain("wrote " + file.path());
    } else if (!output.empty()) {
      Deliver(recordings, output, job.has_value());
    }
  } catch (const std::exception& exception) {
    Complain(fmt::format("{}. The recordings are in {}", exception.what(), room.Keep()));
  }
}

}  // namespace

void RunProgram(const std::vector<std::string>& command, std::string output,
                const ReportOptions& options, Hooks hooks) {
  RunStartNs();
  const Options recording = ReadOptions(output);
  PrepareHooks(hooks);
  output = recording.output.value_or("");
  int status = 0;
  {
    Workroom room(ExpandPattern(output, "0", OwnRank()));
    PrepareEnvironment(recording, room);
    status = RunChild(command);
    Conclude(room, output, options, hooks);
  }
  ExitAs(status);
}

}  // namespace stint

// NOLINTEND(concurrency-mt-unsafe)
