#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "render/perfetto/perfetto_sequence.h"

namespace stint::perfetto {

// Gives out tracks' ids, and describes each track before its first use. Perfetto draws siblings of
// one name together, so when memory is short it forgets tracks and describes them anew.
class Tracks {
 public:
  static constexpr uint64_t kTopLevel = 0;

  Tracks(Sequence& sequence, const RecordingInfo& info);

  void AddProcess(const ProcessInfo& info);
  uint64_t OfProcess(uint32_t pid);  // 0 is the recording's own.
  // The parent of what belongs to no process in particular.
  uint64_t OfRecording() { return has_other_processes_ ? kTopLevel : OfProcess(0); }
  void LabelProcesses(std::string_view label);

  void DescribeThread(const ThreadInfo& info);
  static uint64_t OfThread(const ThreadInfo& info) { return info.id << 2 | 2; }

  uint64_t Named(uint64_t parent, std::string_view name);
  uint64_t Counter(uint64_t parent, std::string_view name, counter::Unit unit);
  // A track of this name on which all that was written has ended by `begin_ns`. A begin and an end
  // pair up by their order alone, so anything else could give a slice another's end.
  uint64_t Lane(uint64_t parent, std::string_view name, int64_t begin_ns, int64_t end_ns);

 private:
  enum class Use : uint8_t { kNamed, kCounter, kLanes };
  struct Known {
    uint64_t uuid;
    int64_t end_ns;
  };

  // As C++20, clang 14 cannot order a tuple that has a string against one that has a view.
  struct ByView {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
    using View = std::tuple<Use, uint64_t, std::string_view>;
    bool operator()(const View& a, const View& b) const { return a < b; }
  };

  std::vector<Known>& Find(Use use, uint64_t parent, std::string_view name);
  uint64_t Describe(uint64_t parent, std::string_view name, const counter::Unit* unit = nullptr);
  uint64_t DescribeProcess(uint32_t pid, std::string_view name, std::string_view label);

  Sequence& sequence_;
  uint32_t own_pid_;
  std::string program_;
  bool has_other_processes_ = false;
  std::map<uint32_t, uint64_t> processes_;
  std::map<std::tuple<Use, uint64_t, std::string>, std::vector<Known>, ByView> known_;
  size_t known_bytes_ = 0;
  uint64_t count_ = 0;
};

}  // namespace stint::perfetto
