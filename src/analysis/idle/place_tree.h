#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/steps/account.h"
#include "analysis/summary/summary.h"

namespace stint {

// The episodes in which one place lost most time. An episode is a gap, or one collective.
class LongestEpisodes {
 public:
  struct Episode {
    int64_t id = 0;
    int64_t from_ns = 0;
    int64_t to_ns = 0;
    int64_t ns = 0;  // The place's part of that stretch, or 0 for no episode.
    std::optional<int64_t> launch_ns = {};  // If given, its stretch is told as starting then.
  };

  // Pieces with one id add up.
  void Add(const Episode& piece);
  void Merge(const LongestEpisodes& other);
  std::vector<DeviceStretch> Stretches(int64_t start_ns) const;

 private:
  // The longest first. The last is there to collect the pieces of the episode in hand.
  std::array<Episode, DeviceTime::kMostStretches + 1> episodes_{};
};

// Gathers one use's time by call path, and tells it at the level that says most: the deepest scopes
// that hold a fair part of it, but none inside a loader, a PyTorch operator or a collective.
class PlaceTree {
 public:
  // It borrows the summary. Autograd's scopes go under `backward_path`, where a thread waited for
  // them.
  PlaceTree(const Summary& summary, DeviceUse use, Copying copying, uint32_t backward_path)
      : summary_(&summary),
        use_(use),
        copying_(copying),
        backward_path_(backward_path),
        nodes_(1) {}

  // A difference between two steps may be negative.
  void Add(const Account& account, int64_t ns, const LongestEpisodes& episodes = {});
  // Each has its use, place, time and stretches. Call it once.
  std::vector<DeviceTime> Take(int64_t start_ns);

 private:
  struct Node {
    uint32_t parent = 0;
    uint32_t path = Summary::kRootPath;
    Site site = {};
    bool is_last = false;  // What lies inside it gets no node.
    int64_t ns = 0;
    std::map<std::string_view, int64_t> by_innermost = {};  // Its own time is under "".
    std::map<std::string_view, int64_t> by_other = {};      // By the name of Account::other.
    LongestEpisodes episodes = {};
  };

  std::vector<uint32_t> Links(uint32_t path) const;
  const Site& SiteOf(uint32_t path) const {
    return summary_->sites()[summary_->paths()[path].site];
  }
  uint32_t ChildOf(uint32_t parent, const Site& site, uint32_t path);
  bool IsTopLevel(const Node& node) const;
  std::string_view NameOfPlace(uint32_t path) const;
  std::string WaitClauseOf(const Node& node) const;
  std::string DetailOf(const Node& node) const;
  DeviceTime Describe(const Node& node, int64_t start_ns) const;

  const Summary* summary_;
  DeviceUse use_;
  Copying copying_;
  uint32_t backward_path_;
  std::vector<Node> nodes_;  // The root, and then each after its parent.
  std::map<std::pair<uint32_t, std::string_view>, uint32_t> children_;
  int64_t total_ns_ = 0;
};

}  // namespace stint
