#include "cli/input/input_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <tuple>

#include "base/text/text.h"
#include "base/text/units.h"
#include "cli/input/opened_input.h"
#include "cli/input/rank_files.h"
#include "cli/output/console.h"
#include "cli/output/progress_bar.h"
#include "import/chrome/chrome_importer.h"
#include "import/nsight/nsight_importer.h"
#include "render/table/notices.h"
#include "trace/file/file_reader.h"
#include "trace/model/filter.h"
#include "trace/ring/ring_reader.h"

namespace stint {
namespace {

// The bytes of a .stint file that came through a pipe or a socket.
class KeptStintFile final : public Source {
 public:
  KeptStintFile(std::string bytes, std::string name)
      : bytes_(std::move(bytes)), name_(std::move(name)) {}

  void Replay(Sink& sink) const override {
    StringInput input(bytes_);
    ReadStintFile(input, name_, sink);
  }

 private:
  std::string bytes_;
  std::string name_;
};

Tally ReplayWithTally(const Source& source, Sink& sink) {
  ExtentTaker taker(sink);
  source.Replay(taker);
  return taker.tally;
}

Database DatabaseIn(OpenedInput& input) {
  return {input.plain_file(), input.bytes(), input.name()};
}

std::unique_ptr<Source> ImportDatabase(OpenedInput& input, const nsight::Part* part,
                                       bool keeps_arguments, bool shows_progress) {
  std::optional<ProgressBar> bar;
  Database database = DatabaseIn(input);
  if (shows_progress) {
    bar.emplace(input.name(), database.size());
    database.Watch([&bar](uint64_t bytes) { bar->Advance(bytes); });
  }
  return nsight::Import(database, part != nullptr ? *part : nsight::Part(), keeps_arguments);
}

std::vector<nsight::Part> RanksInExport(const std::string& path, bool may_infer) {
  try {
    OpenedInput input(path, /*shows_progress=*/false);
    if (input.kind() != OpenedInput::kDatabase) return {};
    Database database = DatabaseIn(input);
    return nsight::SplitByRank(database, may_infer);
  } catch (const Failure&) {
    return {};  // Reading it whole will say what is wrong.
  }
}

// In lower case, and without what compression or an unfinished run adds.
std::string EndingOf(const std::string& path) {
  std::string name = AsciiLower(path);
  for (const std::string_view ending : {".gz", ".zst", ".partial"}) {
    if (EndsWith(name, ending)) name.resize(name.size() - ending.size());
  }
  return name.substr(std::min(name.rfind('.'), name.size()));
}

bool IsJsonEnding(std::string_view ending) {
  return ending == ".json" || ending == ".jsonl" || ending == ".ndjson";
}

bool HoldsTrace(const std::filesystem::directory_entry& entry) {
  if (std::error_code error; !entry.is_regular_file(error)) return false;
  try {
    OpenedInput input(entry.path(), /*shows_progress=*/false);
    if (input.kind() == OpenedInput::kDatabase) return nsight::IsExport(DatabaseIn(input));
    if (input.kind() != OpenedInput::kChromeTrace) return !input.bytes().Peek(1).empty();
    return ChromeImporter::FindsAnEvent(input.bytes());
  } catch (const Failure&) {
    return false;
  }
}

bool StartsAsRecording(const std::filesystem::directory_entry& entry) {
  if (std::error_code error; !entry.is_regular_file(error)) return false;
  std::string start(file::kMagic.size(), '\0');
  std::ifstream(entry.path(), std::ios::binary).read(start.data(), file::kMagic.size());
  return start == file::kMagic || IsRingFile(start);
}

// Whether a later run than the one that wrote this file has begun to write one of its name.
bool HasNewerPartial(const std::string& path) {
  std::error_code error;
  const std::string partial = path + ".partial";
  return std::filesystem::file_size(partial, error) != 0 && !error &&
         std::filesystem::last_write_time(partial, error) >=
             std::filesystem::last_write_time(path, error);
}

std::string PartialIfUnfinished(const std::string& path) {
  if (std::error_code error; std::filesystem::exists(path, error) || !HasNewerPartial(path))
    return path;
  Complain(fmt::format("warning: {0} was never finished, so this reads {0}.partial", path));
  return path + ".partial";
}

// In a folder: an earlier run's file, or that of a worker which died before it wrote anything.
bool IsLeftOver(const std::string& path) {
  std::error_code error;
  return EndsWith(path, ".old") || HasNewerPartial(path) ||
         (EndsWith(path, ".partial") && std::filesystem::file_size(path, error) == 0);
}

// When asked for Perfetto's sake, JAX writes HOST.trace.json.gz a second time.
void RemoveJaxCopies(std::vector<std::string>& files) {
  std::set<std::filesystem::path> copies;
  for (const std::string& path : files) {
    if (!EndsWith(path, ".trace.json.gz")) continue;
    copies.insert(std::filesystem::path(path).replace_filename("perfetto_trace.json.gz"));
  }
  files.erase(std::remove_if(files.begin(), files.end(),
                             [&copies](const std::string& path) { return copies.count(path); }),
              files.end());
}

// A rank's file is kept whatever it holds, so that the report tells of its loss. Unlike
// config_rank0.json, it has the name of another rank's trace, but for the digits.
void KeepDamagedRanks(const std::string& folder, std::set<std::string>& others,
                      std::vector<std::string>& files) {
  const auto pattern_of = [](std::string path) {
    path.erase(std::remove_if(path.begin(), path.end(), IsDigit), path.end());
    return path;
  };
  std::set<std::string> patterns;
  for (const std::string& path : files) patterns.insert(pattern_of(path));
  for (auto other = others.begin(); other != others.end();) {
    const bool is_rank =
        RankInPath(other->substr(folder.size())) && patterns.count(pattern_of(*other)) != 0;
    if (is_rank) files.push_back(*other);
    other = is_rank ? others.erase(other) : std::next(other);
  }
}

// In order of name.
std::vector<std::string> RecordingsUnder(const std::string& folder) {
  namespace fs = std::filesystem;
  std::vector<std::string> files;
  std::set<std::string> others;
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    const std::string path = entry.path();
    // macOS keeps a file's attributes beside it, under "._" and its name.
    if (std::error_code error; entry.is_directory(error) || IsLeftOver(path) ||
                               StartsWith(entry.path().filename().native(), "._")) {
      continue;
    }
    const std::string ending = EndingOf(path);
    const bool may_be_trace = IsJsonEnding(ending) || ending == ".sqlite" || ending == ".sqlite3";
    if (ending == ".stint" || ending == ".ring" ||
        (may_be_trace ? HoldsTrace(entry) : StartsAsRecording(entry))) {
      files.push_back(path);
    } else if (may_be_trace) {
      others.insert(path);
    }
  }
  RemoveJaxCopies(files);
  KeepDamagedRanks(folder, others, files);
  // A command may look through a folder more than once.
  static std::set<std::string> told_of;
  if (!others.empty() && told_of.insert(folder).second) {
    const bool are_json = std::all_of(others.begin(), others.end(), [](const std::string& path) {
      return IsJsonEnding(EndingOf(path));
    });
    Complain(fmt::format("passed over {} with no trace{} {}",
                         FormatQuantity(others.size(), are_json ? "JSON file" : "file"),
                         others.size() == 1 ? ":" : ", such as", *others.begin()));
  }
  if (files.empty()) {
    throw Failure(fmt::format(
        "the folder {} has no .stint file, ring file, .json trace or .sqlite export", folder));
  }
  std::sort(files.begin(), files.end());
  return files;
}

// Which recording a file is a part of, if it is one. A pipe can be read only once.
std::optional<file::BlockHeader> HeaderOfPart(const std::string& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return std::nullopt;
  std::optional<file::BlockHeader> header;
  try {
    OpenedInput input(path, /*shows_progress=*/false);
    if (input.kind() == OpenedInput::kChromeTrace) {
      constexpr size_t kHeaderBytes = size_t{64} << 10;
      StringInput start(input.bytes().Peek(kHeaderBytes).substr(0, kHeaderBytes));
      ChromeImporter importer(/*keeps_arguments=*/false);
      importer.Read(start, path);
      header.emplace().part = importer.first_part();
      header->info = importer.Finish()->info;
    } else if (input.kind() != OpenedInput::kDatabase) {
      header = PeekBlockHeader(input.bytes());
    }
  } catch (const Failure&) {
    // Reading it whole will say what is wrong.
  }
  return header && header->part != 0 ? header : std::nullopt;
}

}  // namespace

InputFile InputFile::OfBytes(std::string bytes, const std::string& name) {
  InputFile input(name);
  input.in_memory_ = std::make_shared<KeptStintFile>(std::move(bytes), name);
  return input;
}

std::vector<std::string> InputFile::ExpandFolders(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    if (std::error_code error; !std::filesystem::is_directory(path, error)) {
      files.push_back(PartialIfUnfinished(path));
      continue;
    }
    for (std::string& file : RecordingsUnder(path)) files.push_back(std::move(file));
  }
  return files;
}

std::vector<InputFile> InputFile::Group(const std::vector<std::string>& named, Manner manner) {
  const std::vector<std::string> paths = ExpandFolders(named);
  struct Parts {
    size_t input;
    std::map<uint64_t, std::string> by_number;
  };
  std::vector<InputFile> inputs;
  std::map<std::tuple<uint32_t, int64_t, int64_t>, Parts> rotated;
  for (const std::string& path : paths) {
    if (manner == kWarns && HasNewerPartial(path)) {
      Complain(
          fmt::format("warning: {0} is of an earlier run. A later one, which was killed or is "
                      "still running, is in {0}.partial",
                      path));
    }
    const std::optional<file::BlockHeader> header =
        paths.size() > 1 ? HeaderOfPart(path) : std::nullopt;
    if (header) {
      const RecordingInfo& info = header->info;
      const auto [parts, is_new] = rotated.try_emplace(
          {info.pid, info.start_ns, info.start_wall_ns}, Parts{inputs.size(), {}});
      parts->second.by_number[header->part] = path;
      if (!is_new) continue;
    }
    inputs.emplace_back(path, manner);
  }
  for (const auto& [recording, parts] : rotated) {
    std::vector<std::string>& joined = inputs[parts.input].paths_;
    joined.clear();
    for (const auto& [number, path] : parts.by_number) joined.push_back(path);
  }
  return inputs;
}

std::vector<InputFile> InputFile::SplitByRank(const std::vector<InputFile>& inputs) {
  std::vector<InputFile> split;
  for (const InputFile& input : inputs) {
    // Inferred ranks count from 0 in each export, so those of several would be mixed up.
    std::vector<nsight::Part> parts = RanksInExport(input.path(), /*may_infer=*/inputs.size() == 1);
    if (parts.empty()) split.push_back(input);
    for (nsight::Part& part : parts) {
      split.emplace_back(input).part_ = std::make_shared<nsight::Part>(std::move(part));
    }
  }
  return split;
}

Tally InputFile::Read(Sink& sink) const {
  if (in_memory_ || kept_) return ReplayWithTally(in_memory_ ? *in_memory_ : *kept_, sink);
  PartsReader reader(sink);
  std::optional<ChromeImporter> importer;
  std::shared_ptr<const Source> whole;
  const bool keeps_arguments = keeps_ || sink.ReadsArgument("");
  for (const std::string& path : paths_) {
    OpenedInput input(path, /*shows_progress=*/manner_ == kWarns);
    if (input.kind() == OpenedInput::kChromeTrace) {
      if (!importer) importer.emplace(keeps_arguments);
      importer->Read(input.bytes(), input.name());
    } else if (input.kind() == OpenedInput::kDatabase) {
      whole = ImportDatabase(input, part_.get(), keeps_arguments, manner_ == kWarns);
    } else if (input.kind() == OpenedInput::kRingFile) {
      whole = input.plain_file() != nullptr
                  ? ReadRingFile(*input.plain_file())
                  : ReadRingFile(input.bytes().Peek(std::string::npos), input.name());
    } else if (keeps_ && paths_.size() == 1 && input.plain_file() == nullptr) {
      whole = std::make_shared<KeptStintFile>(std::string(input.bytes().Peek(std::string::npos)),
                                              input.name());
    } else {
      reader.Read(input.bytes(), input.name(), /*is_followed=*/&path != &paths_.back());
    }
  }
  if (importer) whole = importer->Finish();
  if (!whole) return reader.Finish();
  if (keeps_) kept_ = whole;
  return ReplayWithTally(*whole, sink);
}

void InputFile::Replay(Sink& sink) const {
  const Tally tally = Read(sink);
  if (manner_ == kQuiet || !tally.incomplete() || std::exchange(has_warned_, true)) return;
  for (const std::string& notice : Notices(tally)) {
    Complain(fmt::format("warning: {}{}: {}", OpenedInput::NameOf(paths_.front()),
                         paths_.size() > 1 ? " and on" : "", notice));
  }
}

}  // namespace stint
