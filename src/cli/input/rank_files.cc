#include "cli/input/rank_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <map>
#include <set>

#include "base/stable_sort.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "cli/input/in_parallel.h"

namespace stint {
namespace {

constexpr std::string_view kRankWord = "rank";

struct NamedRank {
  uint32_t rank;
  bool is_own_field;  // As in run.rank1.stint or rank-1.json, and not lora_rank1.stint.
};

std::optional<NamedRank> FindNamedRank(const std::string& path) {
  const std::string text = '/' + AsciiLower(path);
  for (size_t word = text.rfind(kRankWord); word != std::string::npos;
       word = text.rfind(kRankWord, word - 1)) {
    const char before = text[word - 1];
    if (before >= 'a' && before <= 'z') continue;
    const char* digits = text.c_str() + word + kRankWord.size();
    if (*digits == '-' || *digits == '_') ++digits;
    uint32_t rank = 0;
    if (std::from_chars(digits, text.c_str() + text.size(), rank).ec == std::errc()) {
      return NamedRank{rank, before == '.' || before == '/'};
    }
  }
  return std::nullopt;
}

// The length of the folders that every path begins with. Their names tell no file from another.
size_t SharedFolderLength(const std::vector<InputFile>& inputs) {
  std::string shared = inputs.empty() ? "" : inputs.front().path();
  for (const InputFile& input : inputs) {
    const std::string& path = input.path();
    shared.erase(std::mismatch(shared.begin(), shared.end(), path.begin(), path.end()).first,
                 shared.end());
  }
  return shared.rfind('/') + 1;
}

class RankFileSurveyor final : public Sink {
 public:
  struct SeenEnough {};

  RankFileSurveyor(RankFile& file, Survey survey) : file_(file), survey_(survey) {}

  void OnStart(const RecordingInfo& info) override {
    file_.info = info;
    if (survey_ == Survey::kToStart) throw SeenEnough();
  }
  void OnFinish(const Tally& tally) override { file_.tally = tally; }

 private:
  RankFile& file_;
  Survey survey_;
};

RankFile SurveyOne(const InputFile& input, const std::string& own_path, Survey survey) {
  RankFile file{input, own_path};
  file.has_tally = survey == Survey::kToEnd;
  try {
    RankFileSurveyor surveyor(file, survey);
    input.Replay(surveyor);
  } catch (const RankFileSurveyor::SeenEnough&) {
    // The file's start was enough to tell its rank.
  } catch (const Failure& failure) {
    file.error = failure.what();
  }
  file.rank = file.info.rank ? file.info.rank->index : RankInPath(own_path);
  return file;
}

// "rank" has other meanings, as in lora_rank1 beside lora_rank2. So names alone make a job only
// with two of three signs: they count from 0, most numbers up to the highest are there, and the
// word is a field of its own.
void ForgetUnlikelyRanks(std::vector<RankFile>& files) {
  std::set<uint32_t> ranks;
  bool has_own_field = true;
  for (const RankFile& file : files) {
    if (file.info.rank) return;
    const std::optional<NamedRank> named = FindNamedRank(file.own_path);
    if (!named) continue;
    ranks.insert(named->rank);
    has_own_field &= named->is_own_field;
  }
  if (ranks.empty()) return;
  const std::array signs = {*ranks.begin() == 0, 2 * ranks.size() > *ranks.rbegin(), has_own_field};
  if (std::count(signs.begin(), signs.end(), true) >= 2) return;
  for (RankFile& file : files) file.rank.reset();
}

}  // namespace

std::optional<uint32_t> RankInPath(const std::string& path) {
  const std::optional<NamedRank> named = FindNamedRank(path);
  return named ? std::optional(named->rank) : std::nullopt;
}

bool RankFile::is_lost_recording() const {
  return !is_readable() && (rank || !EndsWith(AsciiLower(input.path()), ".json"));
}

void SurveyToEnd(RankFile& file) {
  if (file.has_tally) return;
  const std::optional<uint32_t> rank = file.rank;
  file = SurveyOne(file.input, file.own_path, Survey::kToEnd);
  file.rank = rank;
}

std::optional<std::string> FindPipe(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    std::error_code error;
    if (path == "-" || std::filesystem::is_other(path, error)) return path;
  }
  return std::nullopt;
}

std::vector<RankFile> SurveyRankFiles(const std::vector<std::string>& paths, Survey survey) {
  return SurveyRankFiles(InputFile::Group(paths, InputFile::kQuiet), survey);
}

std::vector<RankFile> SurveyRankFiles(const std::vector<InputFile>& inputs, Survey survey) {
  std::vector<RankFile> files;
  files.reserve(inputs.size());
  const size_t shared = SharedFolderLength(inputs);
  MakeInParallel(
      inputs.size(),
      [&](size_t i) { return SurveyOne(inputs[i], inputs[i].path().substr(shared), survey); },
      [&files](size_t /*i*/, RankFile& file) { files.push_back(std::move(file)); });
  ForgetUnlikelyRanks(files);
  const auto order = [](const RankFile& file) {
    return std::tuple(!file.rank, file.rank.value_or(0), file.info.start_wall_ns);
  };
  StableSort(files, [&order](const RankFile& a, const RankFile& b) { return order(a) < order(b); });
  return files;
}

Roll CallRoll(const std::vector<RankFile>& files, std::vector<std::string> remarks) {
  constexpr size_t kMaxCauses = 10;
  Roll roll;
  roll.remarks = std::move(remarks);
  std::map<uint32_t, bool> is_readable;  // By rank.
  std::set<uint32_t> world_sizes;
  size_t unreadable = 0;
  for (const RankFile& file : files) {
    if (file.rank) is_readable[*file.rank] |= file.is_readable();
    if (file.info.rank && file.info.rank->world_size != 0) {
      world_sizes.insert(file.info.rank->world_size);
    }
    if (!file.is_readable() && ++unreadable <= kMaxCauses) {
      roll.remarks.push_back(fmt::format("Left out a file: {}.", file.error));
    }
  }
  if (unreadable > kMaxCauses) {
    roll.remarks.push_back(
        fmt::format("Left out {}.", FormatQuantity(unreadable - kMaxCauses, "more such file")));
  }
  if (world_sizes.size() > 1) {
    roll.remarks.push_back(
        fmt::format("These are not one job's files: world sizes go from {} to {}.",
                    *world_sizes.begin(), *world_sizes.rbegin()));
  }
  RankSet seen;
  for (const auto& [rank, has_figures] : is_readable) {
    seen.Add(rank);
    if (!has_figures) roll.damaged.Add(rank);
  }
  roll.world_size = world_sizes.empty() ? 0 : *world_sizes.rbegin();
  const uint64_t highest = is_readable.empty() ? 0 : is_readable.rbegin()->first;
  roll.missing = seen.Complement(std::max(roll.world_size, highest));
  return roll;
}

}  // namespace stint
